// A check is a delivery, so it has deadlines, waits for its host and runs again after a crash, like any other turn.
import type { Delivery } from '../../../ledger/delivery.ts';
import { type CheckCounts, type Revision, revisionId, type TaskBranch } from '../../../ledger/tasks.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { type Check, taskLimits } from '../../../protocol/tasks.ts';
import type { Transaction } from '../../core/transaction.ts';
import { openDeliveriesOf, putBranch, requireBranch, requireRevision, requireTask } from './records.ts';

const NEVER_AT_REST: Check = {
  status: 'failed',
  output:
    'The check did not run, because files in the worktree keep changing. Have the agent stop the program that ' +
    'writes them, or add them to .gitignore.',
};

export const checkedBy = (tx: Transaction, { task, automatic }: Delivery): Revision | undefined =>
  automatic?.type === 'check' ? tx.data.revisions.get(revisionId(task, automatic.revision)) : undefined;

/** Queues the check of a branch's newest revision, if one of its agents has a check. */
export function queueCheck(tx: Transaction, branch: TaskBranch, counts: CheckCounts): void {
  const revision = requireRevision(tx, branch.revision);
  const checker = branch.checker === null ? undefined : tx.data.deliveries.get(branch.checker);
  if (!checker || !branch.hasChanges) return;
  const mayRun = (counts.earlierChecks ?? 0) < taskLimits.checksInARow;
  tx.data.revisions.put({ ...revision, check: mayRun ? { status: 'running', output: '' } : NEVER_AT_REST });
  putBranch(tx, { ...branch, fixesLeft: counts.fixesLeft });
  if (mayRun)
    tx.ledger.queueAutomaticTurn(checker, { type: 'check', branch: branch.id, revision: revision.commit, ...counts });
}

/** The agent may have been given a check since its revision. If it still has none, its host reports that. */
export function recheck(tx: Transaction, branch: TaskBranch): void {
  if (branch.outcome) throw new WilcoError('conflict', `${branch.name} is already ${branch.outcome.type}.`);
  if (openDeliveriesOf(tx, requireTask(tx, branch.task)).some((it) => checkedBy(tx, it)?.id === branch.revision))
    return;
  const checker = branch.checker ?? requireRevision(tx, branch.revision).delivery;
  queueCheck(tx, { ...branch, checker }, { fixesLeft: 0 });
}

export function saveCheck(tx: Transaction, delivery: Delivery, check: Check | null): void {
  const revision = checkedBy(tx, delivery);
  if (!revision?.branch) throw new WilcoError('user_error', 'That turn is not a check.');
  // A copy of the report may arrive after the result of a later check.
  if (!isOpen(delivery.state)) return;
  tx.data.revisions.put({ ...revision, check });
  const branch = requireBranch(tx, revision.branch);
  // An agent that no longer has a check says nothing about another's.
  const isGone = !check && branch.checker !== null && tx.data.deliveries.get(branch.checker)?.to === delivery.to;
  putBranch(tx, { ...branch, checker: isGone ? null : branch.checker });
}

/** A check whose turn ends without a result must not look as if it were still running, nor count as passed. */
export function endCheck(tx: Transaction, delivery: Delivery): void {
  const revision = checkedBy(tx, delivery);
  if (!revision?.branch || revision.check?.status !== 'running') return;
  const branch = requireBranch(tx, revision.branch);
  const isNeeded = branch.revision === revision.id && !branch.outcome;
  const output = `The check did not finish: its turn is ${delivery.state}. Run \`wilco why ${delivery.id.slice(0, 8)}\`.`;
  tx.data.revisions.put({ ...revision, check: isNeeded ? { status: 'failed', output } : null });
}
