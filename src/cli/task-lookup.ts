// Finds the task that a command is about.
import type { Wilco } from '../client/wilco.ts';
import { userError } from './input.ts';
import type { Session } from './session.ts';
import type { TaskHistory } from './text/tasks.ts';

/** In an agent's shell, the id may be left out, and is that of the task that it is working on. */
export async function taskIdOrCurrent({ host }: Session, id: string | undefined): Promise<string> {
  if (id !== undefined) return id;
  if (host) return (await host.request({ type: 'turn' })).task;
  throw userError("Give a task's id. Run `wilco tasks` to list the tasks.");
}

export async function loadTaskHistory(wilco: Wilco, id: string): Promise<TaskHistory> {
  const [task, decisions] = await Promise.all([wilco.call('tasks.get', { id }), wilco.call('tasks.decisions', { id })]);
  return { ...task, ...decisions };
}

export const handleOf = async (wilco: Wilco): Promise<string> => (await wilco.call('me', {})).me.name;
