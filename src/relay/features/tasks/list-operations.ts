// The operations that list tasks, and remember which finished ones a person has seen.
import { noneSeen, type SeenTasks, safeUpTo, withSeen } from '../../../ledger/seen-tasks.ts';
import { peopleFor, type Task } from '../../../ledger/tasks.ts';
import { isBad } from '../../../protocol/delivery.ts';
import { withDisplayNames } from '../../../protocol/display-names.ts';
import type { SteerableDelivery } from '../../../protocol/operations/deliveries.ts';
import type { ListedTask } from '../../../protocol/operations/task-lists.ts';
import { groupTasks } from '../../../protocol/task-groups.ts';
import type { TaskState } from '../../../protocol/tasks.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { steerableView } from '../deliveries/steering.ts';
import { maySeeDelivery } from '../deliveries/views.ts';
import { taskWithoutOutput } from './for-messages.ts';
import { loadUntitledViews, recordsOf } from './lists.ts';
import { openDeliveriesOf } from './records.ts';
import { loadSeenTasks, TaskSearch } from './search.ts';
import { loadTitles } from './views.ts';

type SeenView = Omit<ListedTask, 'stuckOn'>;

/** A task that finished between two queries is in both results. */
const distinct = (tasks: Task[]): Task[] => [...new Map(tasks.map((task) => [task.id, task])).values()];

async function loadSeenViews(call: Call, search: TaskSearch, tasks: Task[], seen: SeenTasks): Promise<SeenView[]> {
  const views = await loadUntitledViews(call, tasks);
  return views.map((view) => ({
    ...taskWithoutOutput(view),
    isSeen: search.isSeen(seen, view),
  }));
}

/** If a task waits for the viewer, only a delivery that does so too. */
function findStuckOn(tx: Transaction, viewer: string, task: Task, view: SeenView): SteerableDelivery | null {
  const ownerOf = (agent: string): string => tx.directory.agent(agent)?.owner ?? task.by;
  const waitsForViewer = withDisplayNames(view).waitsFor.includes(tx.directory.nameOf(viewer));
  const blockers = openDeliveriesOf(tx, task).filter((delivery) =>
    peopleFor(delivery, ownerOf).some((person) => !waitsForViewer || person === viewer),
  );
  const failed = view.state === 'failed' && task.lastAsk ? tx.data.deliveries.get(task.lastAsk) : undefined;
  const found = (failed && isBad(failed.state) ? [failed] : blockers).find((it) => maySeeDelivery(tx, viewer, it));
  return found ? steerableView(tx, found, viewer) : null;
}

const STUCK_STATES: TaskState[] = ['blocked', 'failed'];

/** Adds what is loaded only for the tasks that are shown. */
async function completeViews(call: Call, views: SeenView[], tasks: Task[]): Promise<ListedTask[]> {
  const { node, caller } = call;
  const records = new Map(recordsOf(views, tasks).map((task) => [task.id, task]));
  const [listed, withTitle] = await Promise.all([
    node.store.read(caller, { type: 'readAcrossChannels' }, (tx) =>
      views.map((view) => {
        const task = STUCK_STATES.includes(view.state) && records.get(view.id);
        return { ...view, stuckOn: task ? findStuckOn(tx, caller, task, view) : null };
      }),
    ),
    loadTitles(call, [...records.values()]),
  ]);
  return listed.map(withTitle);
}

export const taskListHandlers: OperationHandlers<`tasks.${'list' | 'overview' | 'finished' | 'markSeen'}`> = {
  async 'tasks.list'(call, { limit, ...filter }) {
    const search = new TaskSearch(call, filter);
    const tasks = distinct([...(await search.open()), ...(await search.finished(limit))]);
    const views = await loadUntitledViews(call, filter.states ? tasks : tasks.slice(0, limit));
    const shown = views.filter((view) => search.hasWantedState(view)).slice(0, limit);
    return shown.map(await loadTitles(call, recordsOf(shown, tasks)));
  },

  async 'tasks.overview'(call, { limit, withSeen, ...filter }) {
    const search = new TaskSearch(call, filter);
    // The open tasks are found first, so that one that finishes meanwhile is not missed.
    const [open, seen] = await Promise.all([search.open(), loadSeenTasks(call)]);
    const finished = await Promise.all([search.unseen(seen, limit + 1), withSeen ? search.seen(seen, limit + 1) : []]);
    const tasks = distinct([...open, ...finished.flat()]);
    const views = (await loadSeenViews(call, search, tasks, seen)).filter((view) => search.hasWantedState(view));
    const groups = groupTasks(views, call.node.store.directory.nameOf(call.caller));
    const shown = groups.flatMap(([, members]) => members.slice(0, limit));
    return {
      tasks: await completeViews(call, shown, tasks),
      truncated: groups.flatMap(([group, members]) => (members.length > limit ? group : [])),
    };
  },

  async 'tasks.finished'(call, { limit, after, ...filter }) {
    const search = new TaskSearch(call, filter);
    const [tasks, seen] = await Promise.all([search.finished(limit + 1, after), loadSeenTasks(call)]);
    const views = await loadSeenViews(call, search, tasks.slice(0, limit), seen);
    return { tasks: await completeViews(call, views, tasks), hasMore: tasks.length > limit };
  },

  async 'tasks.markSeen'(call, { tasks, withOlder }) {
    const { node, caller } = call;
    const olderUpTo = withOlder && tasks.length > 0 ? Math.min(...tasks.map(({ updatedAt }) => updatedAt)) : 0;
    const marked = withSeen(await loadSeenTasks(call), tasks, olderUpTo);
    const oldestUnseen = await new TaskSearch(call, {}).oldestUnseen(marked);
    return node.store.write(caller, { type: 'markRead' }, ({ data, now }) => {
      const unchanged = tasks.flatMap(({ id, updatedAt }) => {
        const task = data.tasks.get(id);
        return task && task.updatedAt <= updatedAt ? task : [];
      });
      // Nobody has seen what is yet to happen.
      const upTo = Math.max(Math.min(olderUpTo, now), safeUpTo(oldestUnseen, now));
      data.seenTasks.put(withSeen(data.seenTasks.get(caller) ?? noneSeen(caller), unchanged, upTo));
      return {};
    });
  },
};
