// Looks up and saves a task's records.
import type { Delivery } from '../../../ledger/delivery.ts';
import { awaitsOwner, lastOutcomeOf, type Revision, type Task, type TaskBranch } from '../../../ledger/tasks.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Transaction } from '../../core/transaction.ts';

function required<Row>(row: Row | undefined, what: string): Row {
  if (row) return row;
  throw new WilcoError('not_found', `There is no such ${what}. Run \`wilco tasks\` to list the tasks.`);
}

export const requireTask = ({ data }: Transaction, id: string): Task => required(data.tasks.get(id), 'task');

export const requireBranch = ({ data }: Transaction, id: string): TaskBranch =>
  required(data.taskBranches.get(id), 'branch');

export const requireRevision = ({ data }: Transaction, id: string): Revision =>
  required(data.revisions.get(id), 'revision');

export const requireDelivery = ({ data }: Transaction, id: string): Delivery =>
  required(data.deliveries.get(id), 'turn');

/** Oldest first. */
export const branchesOf = ({ data }: Transaction, { id, revisions }: Task): TaskBranch[] =>
  revisions === 0 ? [] : data.taskBranches.where('task', id).sort((a, b) => a.createdAt - b.createdAt);

/** Oldest first. */
export const revisionsOf = ({ data }: Transaction, { id, revisions }: Task): Revision[] =>
  revisions === 0 ? [] : data.revisions.where('task', id).sort((a, b) => a.number - b.number);

export const openDeliveriesOf = ({ data }: Transaction, { open }: Task): Delivery[] =>
  open.flatMap((id) => data.deliveries.get(id) ?? []).filter(({ state }) => isOpen(state));

/** Saves a branch, and what its task records of it. */
export function putBranch(tx: Transaction, branch: TaskBranch): void {
  tx.data.taskBranches.put(branch);
  const task = requireTask(tx, branch.task);
  const all = branchesOf(tx, task);
  const ownersOf = (branches: TaskBranch[]): string[] => [...new Set(branches.map(({ owner }) => owner))];
  const waiting = all.filter(awaitsOwner);
  const lastOutcome = lastOutcomeOf(all);
  tx.data.tasks.put({ ...task, owners: ownersOf(all), reviewers: ownersOf(waiting), lastOutcome, updatedAt: tx.now });
}
