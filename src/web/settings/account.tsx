import { type ReactNode, useState } from 'react';
import { createSignInLink } from '../../client/sign-in.ts';
import { isOnlyCopy, recordKeyExport, signOut } from '../session/stored-key.ts';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { showConfirmation } from '../ui/dialogs.tsx';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { LinkBox } from './link-box.tsx';
import { Section } from './section.tsx';

export function Devices(): ReactNode {
  const { wilco, key } = useSession();
  const [url, setUrl] = useState<string>();
  return (
    <Section
      title="Other devices"
      about={
        <>
          Sign in on a phone, in another browser, or in a terminal with <code>wilco login LINK</code>.
        </>
      }
      action={<Button onClick={async () => setUrl(await createSignInLink(wilco, key))}>Make a sign-in link</Button>}
    >
      {url && (
        <LinkBox
          label="Sign-in link"
          url={url}
          hint="Anyone who opens it is signed in as you. It works once, within ten minutes."
        />
      )}
    </Section>
  );
}

export function SecretKey(): ReactNode {
  const { key } = useSession();
  const [isShown, setShown] = useState(false);
  function toggle(): void {
    recordKeyExport();
    setShown(!isShown);
  }
  return (
    <Section
      title="Your key"
      about="Your key is your account. The relay never sees it, so nobody can recover it for you. Keep a copy in a password manager."
      action={<Button onClick={toggle}>{isShown ? 'Hide the key' : 'Export the key'}</Button>}
    >
      {isShown && (
        <CopyField label="Secret key" hint="Anyone who has this key can act as you." text={key.exportNsec()} />
      )}
    </Section>
  );
}

export function SignOut(): ReactNode {
  const { me } = useWorkspace();
  const confirm = (): void =>
    showConfirmation(
      { title: 'Sign out?', verb: 'Sign out', onConfirm: signOut },
      isOnlyCopy.get()
        ? `Your key was created in this browser, and you have not exported it. Without it you cannot sign in as ${me.name} again.`
        : 'Your key and your drafts will be removed from this browser. To sign in again you will need the key or a sign-in link.',
    );
  return (
    <Section
      title="This browser"
      about={`Signed in as ${me.name}.`}
      action={<Button onClick={confirm}>Sign out</Button>}
    />
  );
}
