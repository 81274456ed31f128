import { QueryClientProvider } from '@tanstack/react-query';
import { lazy, type ReactNode } from 'react';
import { AfterSettling } from '../account/after-settling.tsx';
import { Shell } from '../shell/shell.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Loading } from '../ui/states.tsx';
import { Store, useStore } from '../ui/store.ts';
import { openSession, type Session, SessionContext } from '../workspace/session.ts';
import { WorkspaceProvider } from '../workspace/workspace.tsx';
import { activeKey } from './stored-key.ts';

const SignedOutPage = lazy(() => import('./signed-out.tsx'));

function SignedIn({ session }: { session: Session }): ReactNode {
  const connection = useStore(session.live.connection);
  // Fetch nothing until the subscription is live, so that no change can be missed between the two.
  if (connection.state === 'connecting') return <Loading />;
  if (connection.state === 'refused') {
    // It may be this browser that has replaced the key.
    return (
      <AfterSettling>
        <SignedOutPage refusal={connection.error} />
      </AfterSettling>
    );
  }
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

function openActiveSession(): Session | null {
  const key = activeKey.get();
  return key && openSession(key);
}

const activeSession = new Store(openActiveSession());
activeKey.subscribe(() => {
  activeSession.get()?.live.close();
  closeDialog();
  activeSession.set(openActiveSession());
});

export function App(): ReactNode {
  const session = useStore(activeSession);
  return (
    <AfterSettling key={session?.key.pubkey}>
      {session ? <SignedIn session={session} /> : <SignedOutPage />}
    </AfterSettling>
  );
}
