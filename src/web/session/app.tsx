import { QueryClientProvider } from '@tanstack/react-query';
import { lazy, type ReactNode } from 'react';
import { Shell } from '../shell/shell.tsx';
import { Loading } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { openSession, type Session, SessionContext } from '../workspace/session.ts';
import { WorkspaceProvider } from '../workspace/workspace.tsx';
import { loadStoredKey } from './stored-key.ts';

const SignedOutPage = lazy(() => import('./signed-out.tsx'));

function SignedIn({ session }: { session: Session }): ReactNode {
  const connection = useStore(session.live.connection);
  // Fetch nothing until the subscription is live, so that no change can be missed between the two.
  if (connection.state === 'connecting') return <Loading />;
  if (connection.state === 'refused') return <SignedOutPage refusal={connection.error} />;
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

const key = /^\/(invite|sign-in|pair)\//.test(location.pathname) ? null : loadStoredKey();
const session = key && openSession(key);

export const App = (): ReactNode => (session ? <SignedIn session={session} /> : <SignedOutPage />);
