import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { InlineError } from '../ui/states.tsx';
import { AuthCard } from './card.tsx';
import { loadStoredKey, reloadApp } from './stored-key.ts';

/** The page for a link that cannot be used. */
export function DeadLink({ title, error }: { title: string; error: unknown }): ReactNode {
  return (
    <AuthCard title={title}>
      <InlineError error={error} />
      <Button onClick={() => reloadApp()}>{loadStoredKey() ? 'Continue to Wilco' : 'Sign in another way'}</Button>
    </AuthCard>
  );
}
