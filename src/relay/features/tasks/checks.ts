// A check is a delivery, so it has deadlines, waits for its host and runs again after a crash, like any other turn.
import type { Delivery } from '../../../ledger/delivery.ts';
import { type Revision, revisionId, type TaskBranch } from '../../../ledger/tasks.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Check } from '../../../protocol/tasks.ts';
import type { Transaction } from '../../core/transaction.ts';
import { putBranch, requireBranch, requireRevision } from './records.ts';

const checkedBy = (tx: Transaction, { task, automatic }: Delivery): Revision | undefined =>
  automatic?.type === 'check' ? tx.data.revisions.get(revisionId(task, automatic.revision)) : undefined;

/** Queues the check of a branch's newest revision, if one of its agents has a check. */
export function queueCheck(tx: Transaction, branch: TaskBranch, fixesLeft: number): void {
  const revision = requireRevision(tx, branch.revision);
  const checker = branch.checker === null ? undefined : tx.data.deliveries.get(branch.checker);
  if (!checker || !branch.hasChanges) return;
  tx.data.revisions.put({ ...revision, check: { status: 'running', output: '' } });
  tx.ledger.queueAutomaticTurn(checker, { type: 'check', branch: branch.id, revision: revision.commit, fixesLeft });
}

export function recheck(tx: Transaction, branch: TaskBranch): void {
  if (branch.outcome) throw new WilcoError('conflict', `${branch.name} is already ${branch.outcome.type}.`);
  if (branch.checker === null)
    throw new WilcoError(
      'conflict',
      'The task has no check. Give its agent one with `wilco agents edit NAME --check`.',
    );
  if (requireRevision(tx, branch.revision).check?.status !== 'running') queueCheck(tx, branch, 0);
}

export function saveCheck(tx: Transaction, delivery: Delivery, check: Check | null): void {
  const revision = checkedBy(tx, delivery);
  if (!revision?.branch) throw new WilcoError('user_error', 'That turn is not a check.');
  tx.data.revisions.put({ ...revision, check });
  const branch = requireBranch(tx, revision.branch);
  putBranch(tx, { ...branch, checker: check ? branch.checker : null });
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
