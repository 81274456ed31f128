// The page of a reset link. Mail scanners open links too, so only a click uses it.
import { type ReactNode, useEffect, useState } from 'react';
import { claimReset } from '../../client/keys.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import { AuthCard } from '../session/card.tsx';
import { fetchCurrentUser } from '../session/current-user.ts';
import { DeadLink } from '../session/dead-link.tsx';
import { loadStoredKey, reloadApp } from '../session/stored-key.ts';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { Form } from '../ui/field.tsx';
import { Loading } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { replaceKey } from './replace-key.ts';
import { ResetEffectsList } from './reset-effects.tsx';

interface Checked {
  effects: ResetEffects;
  signedInAs: string | undefined;
}

async function checkLink(): Promise<Checked> {
  const { code } = parseLink(location.href);
  const [effects, user] = await Promise.all([
    createClient(Key.generate()).call('resets.check', { code }),
    fetchCurrentUser(),
  ]);
  return { effects, signedInAs: user?.name };
}

const claim = (): Promise<void> =>
  replaceKey((next) => claimReset({ url: location.origin, code: parseLink(location.href).code }, next));

function SignedInWarning({ effects, signedInAs }: Checked): ReactNode {
  if (signedInAs === effects.name) {
    return (
      <div className="callout" data-tone="warn">
        This browser is still signed in as {signedInAs}. "Sign out everywhere else", in Settings, replaces your key with
        less to redo.
      </div>
    );
  }
  return (
    <>
      <div className="callout" data-tone="warn">
        This browser is signed in as {signedInAs}. Going on removes that key and its drafts from the browser, so copy
        the key first if you have no other way back in.
      </div>
      <details className="small-text">
        <summary className="muted">Show {signedInAs}'s key</summary>
        <CopyField label="Secret key" text={loadStoredKey()?.exportNsec() ?? ''} />
      </details>
    </>
  );
}

export function ResetPage(): ReactNode {
  const [checked, setChecked] = useState<Checked>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void checkLink().then(setChecked, setError), []);

  if (error) return <DeadLink title="This reset link could not be opened" error={error} />;
  if (!checked) return <Loading />;
  const { effects, signedInAs } = checked;
  return (
    <AuthCard title={`Get back in as ${effects.name}`}>
      <Form
        onSubmit={claim}
        submit="Reset my key"
        extraActions={signedInAs && <Button onClick={() => reloadApp()}>Cancel</Button>}
      >
        <ResetEffectsList effects={effects} />
        {signedInAs && <SignedInWarning {...checked} />}
      </Form>
    </AuthCard>
  );
}
