import { createContext, type ReactNode, use, useMemo } from 'react';
import type { AgentView, ChannelView, MemberView } from '../../protocol/shapes.ts';
import { ErrorState, Loading } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { type Session, useSession } from './session.ts';

/** The workspace's members, agents and channels, kept up to date. */
export interface Workspace extends Session {
  me: MemberView;
  /** People and agents, sorted by name. */
  members: MemberView[];
  agents: AgentView[];
  /** The channels that the user can read, joined or not. */
  channels: ChannelView[];
  /** Refetches what the screen has loaded on demand. Needed after a write only if the next step must see its result at once. */
  refresh: () => Promise<void>;
}

const WorkspaceContext = createContext<Workspace | null>(null);

/** A component that needs only the client should call `useSession`, which re-renders less often. */
export const useWorkspace = (): Workspace => use(WorkspaceContext) as Workspace;

export function WorkspaceProvider({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  const connection = useStore(session.live.connection);
  const { members, agents, channels } = useStore(session.live.state) ?? {};

  const workspace = useMemo((): Workspace | undefined => {
    const me = members?.find(({ pubkey }) => pubkey === session.wilco.pubkey);
    if (!me || !members || !agents || !channels) return undefined;
    return { ...session, me, members, agents, channels, refresh: () => session.queries.invalidateQueries() };
  }, [session, members, agents, channels]);

  if (workspace) return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
  return 'error' in connection ? (
    <ErrorState error={connection.error} onRetry={() => location.reload()} />
  ) : (
    <Loading />
  );
}
