// Keeps each task in step with its deliveries.
import { isAgentWork } from '../../../ledger/deadlines.ts';
import type { Delivery } from '../../../ledger/delivery.ts';
import { countsForTask, newTask, withDelivery } from '../../../ledger/tasks.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';
import { endCheck } from './checks.ts';
import { revisionsOf } from './records.ts';

export const updateTasks: LedgerListener = (tx, { changes }) => {
  for (const { delivery } of changes) {
    if (!countsForTask(delivery)) continue;
    const before = tx.data.tasks.get(delivery.task);
    if (!before && !isAgentWork(delivery)) continue;
    const task = withDelivery(before ?? newTask(delivery), delivery, tx.now);
    if (task !== before) tx.data.tasks.put(task);
    if (delivery.automatic?.type === 'check' && !isOpen(delivery.state)) endCheck(tx, delivery);
  }
};

/** Puts a finished turn's revisions under its answer. */
export function recordTurnEnd(tx: Transaction, { id, task: taskId }: Delivery, answer: string | undefined): void {
  const task = tx.data.tasks.get(taskId);
  if (!task || answer === undefined) return;
  for (const revision of revisionsOf(tx, task))
    if (revision.delivery === id) tx.data.revisions.put({ ...revision, message: answer });
}
