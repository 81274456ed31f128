// Reminds people of the tasks that wait for them. A wait is marked in the write that queues its reminder, so it gets one.
import { type TimedWait, type Wait, waitKey } from '../../../ledger/reminders.ts';
import type { Task } from '../../../ledger/tasks.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { maySeeTask } from '../../../policy/tasks.ts';
import { shortId } from '../../../protocol/explain.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { enqueueNotification } from './queue.ts';

/** No branch is named, because its name has words of the request. */
const NEEDS: Record<Wait['reason'], string> = {
  review: 'to review its changes',
  merge: 'to merge its pull request',
  closed: 'to land or discard it, as its pull request was closed',
  conflict: 'to resolve a conflict',
  problem: 'to fix a problem with its pull request',
  question: 'to answer a question',
};

function queueReminder(tx: Transaction, task: Task, wait: TimedWait): void {
  const { directory, now } = tx;
  const { person, reason, since } = wait;
  if (!maySeeTask(directory, { pubkey: person }, task)) return;
  const request = (wait.reason !== 'question' && task.laterRequests?.[wait.branch]) || task.request;
  enqueueNotification(tx, person, `${waitKey(wait)}:${since}`, {
    type: 'reminder',
    topic: 'tasks',
    subject: shortId(task.id),
    cause: `has waited ${formatSpan(now - since)} for you ${NEEDS[reason]}`,
    message: mayReadChannel(directory, person, task.channel) ? request : null,
    about: null,
    wait: { task: task.id, key: waitKey(wait), isQuestion: reason === 'question' },
  });
}

/** Marks a task's waits that are due as reminded, and returns them. */
function takeDueWaits({ data, now }: Transaction, id: string): TimedWait[] {
  const waits = data.reminders.get(id)?.waits ?? [];
  const due = waits.filter(({ dueAt }) => dueAt !== null && dueAt <= now);
  if (due.length > 0)
    data.reminders.put({ id, waits: waits.map((it) => (due.includes(it) ? { ...it, dueAt: null } : it)) });
  return due;
}

/** Reminders that are due together share a push. */
export async function queueDueReminders({ items }: RelayNode, tasks: string[]): Promise<void> {
  await items.writeAll(tasks, {
    type: 'reminder',
    apply(tx, id) {
      const task = tx.data.tasks.get(id);
      for (const wait of takeDueWaits(tx, id)) if (task && tx.timers.remind > 0) queueReminder(tx, task, wait);
    },
  });
}

/** After a restore. These may have been sent since the backup, and their tasks may have moved on. */
export function dropDueReminders(tx: Transaction): void {
  for (const { id } of tx.data.reminders.where('state', 'pending')) takeDueWaits(tx, id);
}
