// Loads the views of many tasks together.
import type { Task } from '../../../ledger/tasks.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { maySeeTask } from '../../../policy/tasks.ts';
import { isMoveOf } from '../../../protocol/task-groups.ts';
import type { TaskView } from '../../../protocol/tasks.ts';
import type { Call } from '../../core/operation.ts';
import { branchesOf, openDeliveriesOf } from './records.ts';
import { loadTitles, taskView, viewerOf } from './views.ts';

const MAX_WAITING = 100;

export function recordsOf(views: Array<{ id: string }>, tasks: Task[]): Task[] {
  const ids = new Set(views.map(({ id }) => id));
  return tasks.filter(({ id }) => ids.has(id));
}

/** Leaves out those that the caller may not see. */
export async function loadUntitledViews(call: Call, found: Task[]): Promise<TaskView[]> {
  const { node, caller } = call;
  const tasks = found.filter((task) => maySeeTask(node.store.directory, viewerOf(call), task));
  if (tasks.length === 0) return [];
  return node.store.read(caller, { type: 'readAcrossChannels' }, (tx) => {
    // A view throws at the first record that is not loaded, so all are looked up first, and load together.
    for (const task of tasks) {
      openDeliveriesOf(tx, task);
      const revisions = [task.newestRevision, ...branchesOf(tx, task).map(({ revision }) => revision)];
      for (const id of revisions) if (id !== null) tx.data.revisions.get(id);
    }
    return tasks.map((task) => taskView(tx, viewerOf(call), task));
  });
}

export async function loadTaskViews(call: Call, tasks: Task[]): Promise<TaskView[]> {
  if (tasks.length === 0) return [];
  const [views, withTitle] = await Promise.all([loadUntitledViews(call, tasks), loadTitles(call, tasks)]);
  return views.map(withTitle);
}

/** Newest first. This runs at each change of a person's needs, so it does not list all the channels that they may read. */
async function loadIdleTasks({ node: { store }, caller }: Call): Promise<Task[]> {
  const { tasks } = store.query(caller, { type: 'readAcrossChannels' });
  const all = await tasks.channelsWithTasksToReview();
  const channels = all.filter((channel) => mayReadChannel(store.directory, caller, channel));
  return all.length === 0 ? [] : tasks.toReview({ channels, owner: caller });
}

/** The tasks that need the caller, oldest first. One with an open delivery is left out, since that is listed itself. */
export async function loadTasksToReview(call: Call): Promise<TaskView[]> {
  const { node, caller } = call;
  const { directory } = node.store;
  if (directory.agent(caller)) return [];
  const isInvolved = ({ reviewers, agents }: Task): boolean =>
    reviewers.includes(caller) || agents.some((agent) => directory.agent(agent)?.owner === caller);
  const idle = (await loadIdleTasks(call)).filter(isInvolved);
  const views = await loadUntitledViews(call, idle.reverse());
  const shown = views.filter((view) => isMoveOf(view, directory.nameOf(caller))).slice(0, MAX_WAITING);
  return shown.length === 0 ? [] : shown.map(await loadTitles(call, recordsOf(shown, idle)));
}
