// The end of a task's branch: it is landed or discarded.
import { isAgentWork } from '../../../ledger/deadlines.ts';
import type { TaskBranch } from '../../../ledger/tasks.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { jsonOf, type NostrEvent } from '../../../protocol/event.ts';
import { discardRequestSchema } from '../../../protocol/tasks.ts';
import type { Transaction } from '../../core/transaction.ts';
import { announceOutcome } from './notices.ts';
import { branchesOf, openDeliveriesOf, putBranch, requireBranch, requireRevision, requireTask } from './records.ts';

type Outcome = NonNullable<TaskBranch['outcome']>;

export function endAutomaticTurn({ ledger }: Transaction, id: string): void {
  ledger.apply(id, { type: 'ack' });
  ledger.apply(id, { type: 'release' });
}

function closeBranch(tx: Transaction, branch: TaskBranch, outcome: Outcome): void {
  putBranch(tx, { ...branch, conflict: null, outcome });
  const task = requireTask(tx, branch.task);
  // Work on another of the task's repositories goes on.
  const stopsAll = outcome.type === 'discarded' && branchesOf(tx, task).every((it) => it.outcome);
  for (const delivery of openDeliveriesOf(tx, task)) {
    if (delivery.automatic?.branch === branch.id) endAutomaticTurn(tx, delivery.id);
    else if (isAgentWork(delivery) && outcome.type === 'discarded' && (stopsAll || branch.agents.includes(delivery.to)))
      tx.ledger.cancel(delivery.id, 'by_request', `${tx.directory.nameOf(branch.owner)} discarded its task`);
  }
  announceOutcome(tx, branch, outcome);
}

/** A commit on the base branch is a fact, so it also outranks a discard that crossed with it. */
export function recordLanding(tx: Transaction, branch: TaskBranch, commit: string, isByCommand: boolean): void {
  if (branch.outcome?.type === 'landed') return;
  const by = isByCommand && branch.pullRequest?.state !== 'merged' ? branch.owner : null;
  closeBranch(tx, branch, { type: 'landed', by, at: tx.now, commit, command: null });
}

export function recordBaseConflict(tx: Transaction, branch: TaskBranch, files: string[]): void {
  const { agent } = requireRevision(tx, branch.revision);
  if (!branch.outcome && branch.conflict?.with !== 'agent')
    putBranch(tx, { ...branch, conflict: { with: 'base', agent, files } });
}

/** Ends a branch whose owner has been removed. Its host deletes nothing, and other people's agents go on. */
export function abandonBranch(tx: Transaction, branch: TaskBranch, by: string): void {
  const outcome: Outcome = { type: 'discarded', by, at: tx.now, commit: null, command: null };
  putBranch(tx, { ...branch, conflict: null, outcome });
  announceOutcome(tx, branch, outcome);
}

/** Takes effect at once. A host that is offline deletes the work when it is back, once it has checked the signature. */
export function applyDiscard(tx: Transaction, host: string, command: NostrEvent): void {
  const request = jsonOf(discardRequestSchema).safeParse(command.content).data;
  const branch = request && requireBranch(tx, request.branch);
  if (branch?.host !== host || branch.task !== request?.task)
    throw new Refusal('invalid', 'a discard names a task, and a branch of it that is on that host');
  if (branch.outcome?.type === 'landed')
    throw new Refusal('duplicate', `${branch.name} has already landed`, 'To undo that, use `git revert`.');
  if (!branch.outcome)
    closeBranch(tx, branch, {
      type: 'discarded',
      by: tx.directory.accountOf(command.pubkey),
      at: tx.now,
      commit: null,
      command,
    });
}
