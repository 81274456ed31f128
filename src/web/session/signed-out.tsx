// The pages for signing in: with a sign-in link, an invite link, or a secret key.
import { type ReactNode, useState } from 'react';
import type { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { CopyField } from '../ui/copy.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { InlineError } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { AuthCard } from './card.tsx';
import { Join } from './join.tsx';
import { SignIn } from './sign-in.tsx';
import { loadStoredKey, reloadApp, storeKey } from './stored-key.ts';

function PasteSignIn({ refusal }: { refusal?: WilcoError }): ReactNode {
  const [typed, setTyped] = useState('');
  const refusedKey = refusal && loadStoredKey();
  async function signIn(): Promise<void> {
    if (/^\s*https?:/.test(typed)) {
      parseLink(typed);
      return reloadApp(typed.trim());
    }
    const key = Key.parse(typed, 'That');
    const { me } = await createClient(key).call('me', {});
    if (me.type !== 'person') throw new Error(`That is the key of the agent ${me.name}. The web app is for people.`);
    storeKey(key);
    location.reload();
  }
  return (
    <AuthCard title={refusal ? 'You do not have access to this workspace' : 'Sign in to Wilco'}>
      <InlineError error={refusal} />
      <p className="muted">
        Get a sign-in link from Settings on a device where you are signed in, or run <code>wilco open</code>. New here?
        Ask the workspace's owner for an invite.
      </p>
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
      return (
        <AuthCard title="This link pairs a host">
          <CopyField
            label="Run this on the machine that will run your agents"
            text={`wilco host --pair ${location.origin}${location.pathname.replace(/[^\w/]/g, '')}`}
          />
        </AuthCard>
      );
    default:
      return <PasteSignIn refusal={refusal} />;
  }
}
