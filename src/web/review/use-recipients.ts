import type { TaskView } from '../../protocol/tasks.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

/** The agents that a reply in the task's thread can reach, with the task's own first. None if the user cannot reply. */
export function useRecipients(task: TaskView): string[] {
  const { agents, channels, me } = useWorkspace();
  const listed = channels.find(({ id }) => id === task.channel);
  const unlisted = useOperation('channels.get', { channel: task.channel }, { enabled: !listed }).data;
  const channel = listed ?? unlisted;
  if (!channel || channel.archived) return [];
  const names = agents.map(({ name }) => name);
  const own = agents.filter(({ owner, type }) => owner === me.name && type === 'hosted').map(({ name }) => name);
  return [...new Set([...task.agents, ...own])].filter(
    (name) => names.includes(name) && (channel.type === 'stream' || channel.members.includes(name)),
  );
}
