import { QueryClientProvider } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { openSignInLink } from '../../client/sign-in.ts';
import { parseLink } from '../../protocol/links.ts';
import { Shell } from '../shell/shell.tsx';
import { Empty, Failed, Loading } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { openSession, type Session, SessionContext } from '../workspace/session.ts';
import { WorkspaceProvider } from '../workspace/workspace.tsx';
import { signInAs, storedKey } from './stored-key.ts';

function SignIn(): ReactNode {
  const [error, setError] = useState<unknown>();
  useEffect(() => void openSignInLink(parseLink(location.href)).then(({ key }) => signInAs(key), setError), []);
  return error ? <Failed error={error} title="This link did not sign you in" /> : <Loading />;
}

function SignedIn({ session }: { session: Session }): ReactNode {
  // Nothing is fetched before the subscription stands, so nothing can fall between the two.
  if (useStore(session.live.connection).state === 'connecting') return <Loading />;
  return (
    <SessionContext value={session}>
      <QueryClientProvider client={session.queries}>
        <WorkspaceProvider>
          <Shell />
        </WorkspaceProvider>
      </QueryClientProvider>
    </SessionContext>
  );
}

const key = storedKey();
const session = key && openSession(key);

export function Entrance(): ReactNode {
  if (location.pathname.startsWith('/sign-in/')) return <SignIn />;
  if (session) return <SignedIn session={session} />;
  return (
    <Empty icon={KeyRound} title="Sign in to Wilco">
      Run <code>wilco open</code> for a link.
    </Empty>
  );
}
