// Stores the revisions and conflicts that a turn's host reports.
import type { Delivery } from '../../../ledger/delivery.ts';
import {
  checkCountsAfter,
  type Revision,
  revisionId,
  type StoredDiff,
  type Task,
  type TaskBranch,
} from '../../../ledger/tasks.ts';
import { mayReadPatch } from '../../../policy/tasks.ts';
import type { Host } from '../../../protocol/directory.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import type { HostInput } from '../../../protocol/host-operations.ts';
import type { BranchOrigin, UploadedDiff } from '../../../protocol/host-task-operations.ts';
import type { Transaction } from '../../core/transaction.ts';
import { checkedBy, queueCheck } from './checks.ts';
import { findAskInThread } from './find.ts';
import { branchesOf, openDeliveriesOf, putBranch, requireBranch, requireRevision, requireTask } from './records.ts';
import { keepFiles, releaseFile } from './stored-files.ts';

/** Agents on a branch's own host can read it in their repository anyway. */
export const mayJoin = (tx: Transaction, host: string, turn: Delivery | undefined, branch: TaskBranch): boolean =>
  branch.host === host ||
  (turn?.task === branch.task &&
    mayReadPatch(tx.directory, { pubkey: turn.to, turns: [turn] }, requireTask(tx, branch.task), branch));

function checkMayJoin(tx: Transaction, host: string, turn: Delivery, branch: TaskBranch): void {
  if (branch.task !== turn.task || !mayJoin(tx, host, turn, branch))
    throw new Refusal('restricted', `this turn may not work on ${branch.name}`);
}

function storeRevision(
  tx: Transaction,
  task: Task,
  turn: Delivery,
  owner: string,
  input: HostInput<'revision'>,
): Revision {
  const { commit, base, diffs, pack } = input;
  const [id, number, agent] = [revisionId(task.id, commit), task.revisions + 1, turn.to];
  const fileOf = keepFiles(tx, task, { id, agent }, [diffs.task.sha256, diffs.turn.sha256, ...(pack ? [pack] : [])]);
  const stored = ({ sha256, ...diff }: UploadedDiff): StoredDiff => ({ ...diff, file: fileOf(sha256) });
  const revision: Revision = {
    ...{ id, task: task.id, number, branch: input.branch?.id ?? null, commit, base, agent, at: tx.now },
    owner,
    delivery: turn.id,
    message: turn.answer ?? turn.message,
    diffs: { task: stored(diffs.task), turn: stored(diffs.turn) },
    pack: pack && fileOf(pack),
    check: null,
  };
  tx.data.revisions.put(revision);
  tx.data.tasks.put({ ...task, revisions: number, newestRevision: id, updatedAt: tx.now });
  return revision;
}

function newBranch(tx: Transaction, host: string, origin: BranchOrigin, { id, task, owner }: Revision): TaskBranch {
  const progress = { agents: [], revision: id, hasChanges: true, checker: null, conflict: null, outcome: null };
  return { ...origin, task, host, owner, ...progress, createdAt: tx.now };
}

/** Work that follows a landing or a discard is not what the task's first message asked for. */
function saveLaterRequest(tx: Transaction, turn: Delivery, branch: string): void {
  const task = requireTask(tx, turn.task);
  const ask = branchesOf(tx, task).some(({ outcome }) => outcome) && findAskInThread(tx, task, turn.id);
  if (ask) tx.data.tasks.put({ ...task, laterRequests: { ...task.laterRequests, [branch]: ask.message } });
}

function dropPack(tx: Transaction, revision: Revision): void {
  if (revision.pack) releaseFile(tx, revision.id, revision.pack);
  tx.data.revisions.put({ ...revision, pack: null });
}

export function addRevision(tx: Transaction, host: string, turn: Delivery, input: HostInput<'revision'>): void {
  const task = requireTask(tx, turn.task);
  const before = input.branch ? tx.data.taskBranches.get(input.branch.id) : undefined;
  if (before) checkMayJoin(tx, host, turn, before);
  if (before?.outcome || tx.data.revisions.get(revisionId(task.id, input.commit))) return;
  if (input.branch && input.after !== task.revisions) throw new WilcoError('conflict', 'Another revision came first.');
  const { owner } = tx.directory.admitted(host) as Host;
  const revision = storeRevision(tx, task, turn, owner, input);
  if (!input.branch) return;

  const previous = before && requireRevision(tx, before.revision);
  if (previous) dropPack(tx, previous);
  else saveLaterRequest(tx, turn, input.branch.id);
  const { agents, checker, conflict, ...rest } = before ?? newBranch(tx, host, input.branch, revision);
  const branch: TaskBranch = {
    ...rest,
    agents: [...new Set([...agents, turn.to])],
    revision: revision.id,
    hasChanges: revision.diffs.task.files > 0,
    // Another person's check does not replace the owner's own.
    checker: input.hasCheck && (owner === rest.owner || checker === null) ? turn.id : checker,
    conflict: conflict?.with === 'agent' && conflict.agent !== turn.to ? conflict : null,
  };
  putBranch(tx, branch);
  queueCheck(tx, branch, checkCountsAfter(turn, branch, (checkedBy(tx, turn) ?? previous)?.check));
}

/** Hands a conflict back to the agent that met it, unless it has just tried to merge this very revision. */
export function recordConflict(tx: Transaction, host: string, turn: Delivery, input: HostInput<'conflict'>): void {
  const branch = requireBranch(tx, input.branch);
  checkMayJoin(tx, host, turn, branch);
  const { files } = input;
  if (branch.outcome || (!files && branch.conflict?.agent !== turn.to)) return;
  putBranch(tx, { ...branch, conflict: files && { with: 'agent', agent: turn.to, files } });
  if (input.waitsForOwner) return;

  const { commit } = requireRevision(tx, branch.revision);
  const isMerge = ({ to, automatic }: Delivery): boolean =>
    to === turn.to && automatic?.type === 'merge' && automatic.revision === commit;
  if (!files || turn.state === 'cancelled' || [turn, ...openDeliveriesOf(tx, requireTask(tx, turn.task))].some(isMerge))
    return;
  tx.ledger.queueAutomaticTurn(turn, { type: 'merge', branch: branch.id, revision: commit, fixesLeft: 1 });
}
