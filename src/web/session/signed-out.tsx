// The pages for signing in: with a sign-in link, an invite link, a reset link, a secret key or a recovery code.
import { type ReactNode, useState } from 'react';
import type { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { formatLink, parseLink } from '../../protocol/links.ts';
import { Recover } from '../account/recover.tsx';
import { ResetPage } from '../account/reset-page.tsx';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { ErrorText, InlineError } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { AuthCard } from './card.tsx';
import { storeAccountKey } from './current-user.ts';
import { Join } from './join.tsx';
import { Pair } from './pair.tsx';
import { SignIn } from './sign-in.tsx';
import { loadStoredKey, reloadApp } from './stored-key.ts';

function titleOf(refusal: WilcoError | undefined): string {
  if (!refusal) return 'Sign in to Wilco';
  if (refusal.reason === 'replaced') return 'Your key was replaced';
  return refusal.reason === 'removed'
    ? 'You were removed from this workspace.'
    : 'You do not have access to this workspace';
}

function Advice({ refusal }: { refusal?: WilcoError }): ReactNode {
  if (refusal?.reason === 'removed')
    return <p className="muted">To join again, ask an admin for a new invite link, and paste it here.</p>;
  if (refusal?.reason === 'replaced') {
    return (
      <>
        <p>
          This browser was signed out, because your account has a new key. Your drafts are kept for when you are back.
        </p>
        <ul className="consequences muted">
          <li>
            If you did this, get a sign-in link from Settings on the device that has the new key, or run{' '}
            <code>wilco open</code> there.
          </li>
          <li>
            If you did not, someone else may have your account. Use your recovery code, or ask an admin for a reset
            link. The workspace's owner runs <code>wilco members reset HANDLE</code> on the relay's machine.
          </li>
        </ul>
        <details className="muted small-text">
          <summary>When and how it was replaced</summary>
          <ErrorText error={refusal} />
        </details>
      </>
    );
  }
  return (
    <>
      <InlineError error={refusal} />
      <p className="muted">
        Get a sign-in link from Settings on a device where you are signed in, or run <code>wilco open</code>. New here?
        Ask the workspace's owner for an invite.
      </p>
    </>
  );
}

function PasteSignIn({ refusal }: { refusal?: WilcoError }): ReactNode {
  const [typed, setTyped] = useState('');
  const [recovering, setRecovering] = useState<{ typed: string }>();
  const refusedKey = refusal && refusal.reason !== 'replaced' && loadStoredKey();
  async function signIn(): Promise<void> {
    // Using a recovery code signs the other devices out, which its own page says first.
    if (/WILCO(\p{Pd}\w{4}){4}/iu.test(typed) && !/\/(invite|sign-in|pair|reset)\//.test(typed))
      return setRecovering({ typed });
    // No secret key has a slash.
    if (typed.includes('/')) {
      const { url, type, code, secret } = parseLink(typed);
      return reloadApp(formatLink(url, type, code) + (secret && `#${secret}`));
    }
    const key = Key.parse(typed, 'That');
    const { me } = await createClient(key).call('me', {});
    if (me.type !== 'person') throw new Error(`That is the key of the agent ${me.name}. The web app is for people.`);
    await storeAccountKey(key);
    location.reload();
  }
  if (recovering) return <Recover typed={recovering.typed} onBack={() => setRecovering(undefined)} />;
  return (
    <AuthCard title={titleOf(refusal)}>
      <Advice refusal={refusal} />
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
      {refusal?.reason !== 'removed' && (
        <Button onClick={() => setRecovering({ typed: '' })}>Use a recovery code</Button>
      )}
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
    case 'reset':
      return <ResetPage />;
    default:
      return <PasteSignIn refusal={refusal} />;
  }
}
