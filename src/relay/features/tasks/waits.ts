// Keeps track of what each task waits for, so that a person can be reminded of it.
import { isDeepStrictEqual } from 'node:util';
import { updateWaits, type WaitFacts, waitKey, waitsOf } from '../../../ledger/reminders.ts';
import { revisionId, type Task } from '../../../ledger/tasks.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';
import { branchesOf, openDeliveriesOf } from './records.ts';

const factsOf = (tx: Transaction, task: Task): WaitFacts => ({
  branches: branchesOf(tx, task),
  open: openDeliveriesOf(tx, task),
  ownerOf: (agent) => tx.directory.agent(agent)?.owner ?? task.by,
  isPushed: ({ pullRequest, revision }) => revisionId(task.id, pullRequest?.revision ?? '') === revision,
});

export function isStillWaiting(tx: Transaction, wait: { task: string; key: string }): boolean {
  const task = tx.data.tasks.get(wait.task);
  return task !== undefined && waitsOf(factsOf(tx, task)).map(waitKey).includes(wait.key);
}

/** A task's record is saved whenever one of its branches changes, or one of its deliveries opens or closes. */
export const trackWaits: LedgerListener = (tx, { changes }) => {
  const { tasks, reminders } = tx.data;
  const questions = changes.filter(({ delivery }) => delivery.recipientType === 'person' && delivery.awaited);
  for (const id of tasks.changed.keys()) {
    const task = tasks.get(id);
    // Most tasks have neither a branch nor a question, and so cost no look-up.
    if (!task || (task.owners.length === 0 && !questions.some(({ delivery }) => delivery.task === id))) continue;
    const before = reminders.get(id)?.waits ?? [];
    const waits = updateWaits(before, factsOf(tx, task), tx.now, tx.timers.remind);
    if (isDeepStrictEqual(waits, before)) continue;
    if (waits.length > 0) reminders.put({ id, waits });
    else reminders.remove(id);
  }
};
