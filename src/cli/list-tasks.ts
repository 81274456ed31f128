// `wilco tasks` without an id.
import type { Wilco } from '../client/wilco.ts';
import { didYouMean } from '../protocol/did-you-mean.ts';
import type { TaskFilter } from '../protocol/operations/task-lists.ts';
import { isFinishedState, isUnseen } from '../protocol/task-groups.ts';
import { type TaskState, type TaskView, taskStateSchema } from '../protocol/tasks.ts';
import { userError } from './input.ts';
import { isJson, note, show } from './output.ts';
import { connect } from './session.ts';
import { localClock } from './text/layout.ts';
import { taskListLines } from './text/task-list.ts';

export interface ListOptions extends Omit<TaskFilter, 'states'> {
  state?: TaskState[];
  limit?: number;
  all?: boolean;
  markSeen?: boolean;
}

/** The option can be repeated, and can list several states. */
export function parseStates(text: string, earlier: TaskState[] = []): TaskState[] {
  const { options } = taskStateSchema;
  const states = text.split(',').map((part) => {
    const typed = part.trim().toLowerCase();
    const state = options.find((it) => it === typed);
    if (state) return state;
    throw userError(`--state: "${typed}" is not a state.${didYouMean(typed, options)} Use ${options.join(', ')}.`);
  });
  return [...earlier, ...states];
}

export async function markAsSeen(wilco: Wilco, tasks: TaskView[], withOlder: boolean): Promise<void> {
  const finished = tasks.filter(({ state }) => isFinishedState(state)).map(({ id, updatedAt }) => ({ id, updatedAt }));
  if (finished.length > 0) await wilco.call('tasks.markSeen', { tasks: finished, withOlder });
}

async function describeEmptyList(wilco: Wilco, filter: TaskFilter): Promise<string> {
  if (filter.agent || filter.by || filter.states) return 'No task matches.';
  if (filter.since !== undefined) return 'No task is open, or has changed since then.';
  return (await wilco.call('tasks.list', { limit: 1 })).length > 0
    ? 'No task is open, or has finished since you last looked. To see earlier ones, add --all.'
    : 'There are no tasks yet. Start one with `wilco ask AGENT TEXT`.';
}

export async function listTasks(options: ListOptions): Promise<void> {
  const { agent, by, state: states, since, limit, all = false, markSeen = false } = options;
  const filter = { agent, by, states, since };
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const wilco = connect();
  if (isJson()) {
    const tasks = await wilco.call('tasks.list', { ...filter, limit });
    show(tasks, () => []);
    return markSeen ? markAsSeen(wilco, tasks, !isFiltered) : undefined;
  }

  const withSeen = all || isFiltered;
  const [overview, { me }] = await Promise.all([
    wilco.call('tasks.overview', { ...filter, limit, withSeen }),
    wilco.call('me', {}),
  ]);
  if (overview.tasks.length === 0) return show(await describeEmptyList(wilco, filter), (text) => text);
  show(overview, (safe) => taskListLines(safe, me.name, localClock(wilco.now())));

  // Output that goes to a pipe or a file may never be read.
  const isRead = me.type === 'person' && !isFiltered && process.stdout.isTTY;
  const hasMoreUnseen = overview.truncated.includes('finished');
  const withOlder = markSeen && !isFiltered && hasMoreUnseen;
  const marked = markSeen || isRead ? overview.tasks.filter(isUnseen) : [];
  await markAsSeen(wilco, marked, withOlder);
  if (marked.length > 0) note('The finished tasks are now marked as seen. To list them again, add --all.');
  if (isRead && hasMoreUnseen && !markSeen)
    note('More tasks have finished. Run this again to see the next ones, or add --mark-seen to skip them.');
  else if (overview.truncated.length > 0) note('There are more tasks. To see them, raise --limit or add a filter.');
}
