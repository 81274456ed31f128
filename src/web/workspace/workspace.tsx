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

const CHANNEL_KINDS = [
  Kind.channelMetadata,
  Kind.channelMembers,
  Kind.memberAdded,
  Kind.memberRemoved,
  Kind.hiddenDms,
  Kind.profile,
  // Whoever loses a channel is not shown the event that says so.
  Kind.statusHint,
];

export function WorkspaceProvider({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  // No event says that a person has come or gone.
  const who = useOperation('who', {}, { refreshOn: [Kind.statusHint, Kind.presence], every: 30 * SECOND });
  const agentList = useOperation('agents.list', {}, { refreshOn: [Kind.statusHint] });
  const channelList = useOperation('channels.list', {}, { refreshOn: CHANNEL_KINDS });
  const [members, agents, channels] = [who.data, agentList.data, channelList.data];

  const workspace = useMemo((): Workspace | null => {
    const me = members?.find(({ pubkey }) => pubkey === session.wilco.pubkey);
    if (!me || !members || !agents || !channels) return null;
    return { ...session, me, members, agents, channels, refresh: () => session.queries.invalidateQueries() };
  }, [session, members, agents, channels]);

  if (workspace) return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
  const error = who.error ?? agentList.error ?? channelList.error;
  return error ? <Failed error={error} onRetry={() => session.queries.invalidateQueries()} /> : <Loading />;
}
