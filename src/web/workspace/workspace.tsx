import { createContext, type ReactNode, use, useMemo } from 'react';
import { Kind } from '../../protocol/kinds.ts';
import type { AgentView, ChannelView, MemberView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { Failed, Loading } from '../ui/states.tsx';
import { type Session, useSession } from './session.ts';
import { useOperation } from './use-operation.ts';

/** Who and what is here, kept up to date. */
export interface Workspace extends Session {
  me: MemberView;
  /** People and agents, by name. */
  members: MemberView[];
  agents: AgentView[];
  /** Those that this person can read, joined or not. */
  channels: ChannelView[];
  /** Fetches everything that is shown again. A write needs this only if what follows must see its result at once. */
  refresh: () => Promise<void>;
}

const WorkspaceContext = createContext<Workspace | null>(null);

/** A component that needs only the client is rendered less often with `useSession`. */
export const useWorkspace = (): Workspace => use(WorkspaceContext) as Workspace;

// The hint follows any write. The others come sooner, and reach a hidden tab too.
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
  // No event says that a person has gone.
  const { data, error } = useOperation('workspace', {}, { refreshOn, every: 30 * SECOND });

  const workspace = useMemo((): Workspace | undefined => {
    const me = data?.members.find(({ pubkey }) => pubkey === session.wilco.pubkey);
    return data && me && { ...session, ...data, me, refresh: () => session.queries.invalidateQueries() };
  }, [session, data]);

  if (workspace) return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
  return error ? <Failed error={error} onRetry={() => session.queries.invalidateQueries()} /> : <Loading />;
}
