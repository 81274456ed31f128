// Loads the views of many tasks together.
import type { Task } from '../../../ledger/tasks.ts';
import { maySeeTask } from '../../../policy/tasks.ts';
import type { TaskView } from '../../../protocol/tasks.ts';
import type { Call } from '../../core/operation.ts';
import { branchesOf, openDeliveriesOf } from './records.ts';
import { loadTitles, taskView, viewerOf } from './views.ts';

const MAX_WAITING = 100;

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

/** The caller's tasks that nothing is working on, and that wait to be landed or for a conflict to be resolved. */
export async function loadTasksToReview(call: Call): Promise<TaskView[]> {
  const { node, caller } = call;
  const open = await node.store.query(caller, { type: 'readOwn' }).tasks.openFor(caller);
  const waiting = open.filter((task) => task.open.length === 0 && task.reviewers.includes(caller));
  return loadTaskViews(call, waiting.slice(0, MAX_WAITING));
}
