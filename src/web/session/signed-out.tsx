// The pages for signing in: with a sign-in link, an invite link, or a secret key.
import { type ReactNode, useState } from 'react';
import type { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { formatLink, parseLink } from '../../protocol/links.ts';
import { CopyField } from '../ui/copy.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { InlineError } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { AuthCard } from './card.tsx';
import { Join } from './join.tsx';
import { Pair } from './pair.tsx';
import { SignIn } from './sign-in.tsx';
import { loadStoredKey, reloadApp, storeKey } from './stored-key.ts';

function titleOf(refusal: WilcoError | undefined): string {
  if (!refusal) return 'Sign in to Wilco';
  return refusal.reason === 'removed'
    ? 'You were removed from this workspace.'
    : 'You do not have access to this workspace';
}

function PasteSignIn({ refusal }: { refusal?: WilcoError }): ReactNode {
  const [typed, setTyped] = useState('');
  const refusedKey = refusal && loadStoredKey();
  async function signIn(): Promise<void> {
    // No secret key has a slash.
    if (typed.includes('/')) {
      const { url, type, code, secret } = parseLink(typed);
      return reloadApp(formatLink(url, type, code) + (secret && `#${secret}`));
    }
    const key = Key.parse(typed, 'That');
    const { me } = await createClient(key).call('me', {});
    if (me.type !== 'person') throw new Error(`That is the key of the agent ${me.name}. The web app is for people.`);
    storeKey(key);
    location.reload();
  }
  return (
    <AuthCard title={titleOf(refusal)}>
      {refusal?.reason === 'removed' ? (
        <p className="muted">To join again, ask an admin for a new invite link, and paste it here.</p>
      ) : (
        <>
          <InlineError error={refusal} />
          <p className="muted">
            Get a sign-in link from Settings on a device where you are signed in, or run <code>wilco open</code>. New
            here? Ask the workspace's owner for an invite.
          </p>
        </>
      )}
      <Form onSubmit={signIn} submit="Sign in">
        <TextField
          label="Link or secret key"
          type="password"
          required
          placeholder="Paste it here"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Form>
      {refusedKey && (
        <details className="small-text">
          <summary className="muted">Signing in replaces the key that is stored in this browser</summary>
          <CopyField label="Stored key" text={refusedKey.exportNsec()} />
        </details>
      )}
    </AuthCard>
  );
}

export default function SignedOutPage({ refusal }: { refusal?: WilcoError }): ReactNode {
  switch (location.pathname.split('/')[1]) {
    case 'sign-in':
      return <SignIn />;
    case 'invite':
      return <Join />;
    case 'pair':
      return <Pair />;
    default:
      return <PasteSignIn refusal={refusal} />;
  }
}
