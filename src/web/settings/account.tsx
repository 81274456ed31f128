import { type ReactNode, useState } from 'react';
import { createSignInLink } from '../../client/sign-in.ts';
import { confirmSignOut } from '../account/sign-out.tsx';
import { Button } from '../ui/button.tsx';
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

export function SignOut(): ReactNode {
  const workspace = useWorkspace();
  return (
    <Section
      title="This browser"
      about={`Signed in as ${workspace.me.name}.`}
      action={<Button onClick={() => confirmSignOut(workspace)}>Sign out</Button>}
    />
  );
}
