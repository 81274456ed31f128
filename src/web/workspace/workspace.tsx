import { createContext, type ReactNode, use, useMemo } from 'react';
import { Kind } from '../../protocol/kinds.ts';
import type { AgentView, ChannelView, MemberView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { ErrorState, Loading } from '../ui/states.tsx';
import { type Session, useSession } from './session.ts';
import { useOperation } from './use-operation.ts';

/** The workspace's members, agents and channels, kept up to date. */
export interface Workspace extends Session {
  me: MemberView;
  /** People and agents, sorted by name. */
  members: MemberView[];
  agents: AgentView[];
  /** The channels that the user can read, joined or not. */
  channels: ChannelView[];
  /** Refetches everything on the screen. Needed after a write only if the next step must see its result at once. */
  refresh: () => Promise<void>;
}

const WorkspaceContext = createContext<Workspace | null>(null);

/** A component that needs only the client should call `useSession`, which re-renders less often. */
export const useWorkspace = (): Workspace => use(WorkspaceContext) as Workspace;

// The status hint follows every write. The other kinds arrive sooner, and also refresh a hidden tab.
const refreshOn = [
  Kind.statusHint,
  Kind.presence,
  Kind.profile,
  Kind.channelMetadata,
  Kind.channelMembers,
  Kind.memberAdded,
  Kind.memberRemoved,
  Kind.hiddenDms,
];

export function WorkspaceProvider({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  // Poll too, because no event announces that a person has gone offline.
  const { data, error } = useOperation('workspace', {}, { refreshOn, every: 30 * SECOND });

  const workspace = useMemo((): Workspace | undefined => {
    const me = data?.members.find(({ pubkey }) => pubkey === session.wilco.pubkey);
    return data && me && { ...session, ...data, me, refresh: () => session.queries.invalidateQueries() };
  }, [session, data]);

  if (workspace) return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
  return error ? <ErrorState error={error} onRetry={() => session.queries.invalidateQueries()} /> : <Loading />;
}
