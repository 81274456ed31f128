import { type ReactNode, useEffect, useState } from 'react';
import { openSignInLink } from '../../client/sign-in.ts';
import type { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { Loading } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { AuthCard } from './card.tsx';
import { fetchCurrentUser, storeAccountKey } from './current-user.ts';
import { DeadLink } from './dead-link.tsx';
import { loadStoredKey, reloadApp } from './stored-key.ts';

interface AccountConflict {
  key: Key;
  name: string;
  currentName: string;
}

async function signInWith(key: Key): Promise<void> {
  await storeAccountKey(key);
  reloadApp();
}

/** Signs in, unless that would replace another member's key, which may be its only copy. */
async function followLink(): Promise<AccountConflict | undefined> {
  const user = await fetchCurrentUser();
  const { key } = await openSignInLink(parseLink(location.href));
  if (!user || user.pubkey === key.pubkey) return void (await signInWith(key));
  return { key, currentName: user.name, name: (await createClient(key).call('me', {})).me.name };
}

export function SignIn(): ReactNode {
  const [conflict, setConflict] = useState<AccountConflict>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void followLink().then(setConflict, setError), []);
  // Going to an address that differs only after the # does not load the page again.
  useEffect(() => {
    const reload = (): void => location.reload();
    addEventListener('hashchange', reload);
    return () => removeEventListener('hashchange', reload);
  }, []);

  if (error) return <DeadLink title="This link did not sign you in" error={error} />;
  if (!conflict) return <Loading />;
  return (
    <AuthCard title={`Sign in as ${conflict.name}?`}>
      <p className="muted">
        This browser is signed in as {conflict.currentName}. Switching removes that key from the browser, so copy it
        first if you have no other copy.
      </p>
      <CopyField label={`${conflict.currentName}'s key`} text={loadStoredKey()?.exportNsec() ?? ''} />
      <div className="dialog-actions">
        <Button onClick={() => reloadApp()}>Stay as {conflict.currentName}</Button>
        <Button variant="primary" onClick={() => signInWith(conflict.key)}>
          Switch to {conflict.name}
        </Button>
      </div>
    </AuthCard>
  );
}
