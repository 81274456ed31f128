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

interface Clash {
  key: Key;
  name: string;
  holder: string;
}

function become(key: Key): void {
  keepKey(key);
  enter();
}

/** Signs in, unless that would replace another member's key, which may be its only copy. */
async function follow(): Promise<Clash | undefined> {
  const holder = await currentHolder();
  const { key } = await openSignInLink(parseLink(location.href));
  if (!holder || holder.pubkey === key.pubkey) return void become(key);
  return { key, holder: holder.name, name: (await clientFor(key).call('me', {})).me.name };
}

export function SignIn(): ReactNode {
  const [clash, setClash] = useState<Clash>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void follow().then(setClash, setError), []);

  if (error) {
    return (
      <Card title="This link did not sign you in">
        <InlineError error={error} />
        <Button onClick={() => enter()}>{storedKey() ? 'Go on to Wilco' : 'Sign in another way'}</Button>
      </Card>
    );
  }
  if (!clash) return <Loading />;
  return (
    <Card title={`Sign in as ${clash.name}?`}>
      <p className="muted">
        This browser is signed in as {clash.holder}, and would forget that key. Copy it first if you have no other copy.
      </p>
      <CopyField label={`${clash.holder}'s key`} text={storedKey()?.exportNsec() ?? ''} />
      <div className="dialog-actions">
        <Button onClick={() => enter()}>Stay {clash.holder}</Button>
        <Button variant="primary" onClick={() => become(clash.key)}>
          Become {clash.name}
        </Button>
      </div>
    </Card>
  );
}
