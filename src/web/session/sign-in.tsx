import { type ReactNode, useEffect, useState } from 'react';
import { openSignInLink } from '../../client/sign-in.ts';
import type { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { InlineError, Loading } from '../ui/states.tsx';
import { clientFor } from '../workspace/session.ts';
import { Card } from './card.tsx';
import { currentHolder } from './holder.ts';
import { enter, keepKey, storedKey } from './stored-key.ts';

interface AccountConflict {
  key: Key;
  name: string;
  currentName: string;
}

function signInWith(key: Key): void {
  keepKey(key);
  enter();
}

/** Signs in, unless that would replace another member's key, which may be its only copy. */
async function followLink(): Promise<AccountConflict | undefined> {
  const user = await currentHolder();
  const { key } = await openSignInLink(parseLink(location.href));
  if (!user || user.pubkey === key.pubkey) return void signInWith(key);
  return { key, currentName: user.name, name: (await clientFor(key).call('me', {})).me.name };
}

export function SignIn(): ReactNode {
  const [conflict, setConflict] = useState<AccountConflict>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void followLink().then(setConflict, setError), []);

  if (error) {
    return (
      <Card title="This link did not sign you in">
        <InlineError error={error} />
        <Button onClick={() => enter()}>{storedKey() ? 'Continue to Wilco' : 'Sign in another way'}</Button>
      </Card>
    );
  }
  if (!conflict) return <Loading />;
  return (
    <Card title={`Sign in as ${conflict.name}?`}>
      <p className="muted">
        This browser is signed in as {conflict.currentName}. Switching removes that key from the browser, so copy it
        first if you have no other copy.
      </p>
      <CopyField label={`${conflict.currentName}'s key`} text={storedKey()?.exportNsec() ?? ''} />
      <div className="dialog-actions">
        <Button onClick={() => enter()}>Stay as {conflict.currentName}</Button>
        <Button variant="primary" onClick={() => signInWith(conflict.key)}>
          Switch to {conflict.name}
        </Button>
      </div>
    </Card>
  );
}
