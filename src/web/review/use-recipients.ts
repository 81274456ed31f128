import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import type { RevisionProps } from './revisions.ts';

/** An agent, and a thread of the task in which a reply reaches it. */
export interface Recipient {
  agent: string;
  channel: string;
  thread: string;
}

/**
 * The agents in the task's own thread come first. The revision's agent follows if it can be reached only in the Solo
 * chat where it answered, as when the task began in a DM with another agent, or in someone else's DM.
 */
export function useRecipients({ task, revision }: RevisionProps): Recipient[] {
  const { agents, channels, me } = useWorkspace();
  const listed = channels.find(({ id }) => id === task.channel);
  const unlisted = useOperation('channels.get', { channel: task.channel }, { enabled: !listed }).data;
  const channel = listed ?? unlisted;
  const names = agents.map(({ name }) => name);
  const own = agents.filter(({ owner, type }) => owner === me.name && type === 'hosted').map(({ name }) => name);
  const isReached = (name: string): boolean =>
    names.includes(name) && channel?.archived === false && (channel.type !== 'dm' || channel.members.includes(name));
  const inThread = [...new Set([revision.agent, ...task.agents, ...own])]
    .filter(isReached)
    .map((agent) => ({ agent, channel: task.channel, thread: task.id }));

  const isElsewhere = names.includes(revision.agent) && !isReached(revision.agent);
  const answer = useOperation('messages.get', { id: revision.message }, { enabled: isElsewhere }).data;
  const isOpen = channels.some(({ id, archived }) => id === answer?.channel && !archived);
  if (!isElsewhere || !answer || !isOpen) return inThread;
  return [...inThread, { agent: revision.agent, channel: answer.channel, thread: answer.thread }];
}
