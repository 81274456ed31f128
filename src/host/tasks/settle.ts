// Brings the host's record of a task, its repository and the relay into agreement about which branches have ended.
import { jsonOf, tagValue } from '../../protocol/event.ts';
import type { BranchStatus, TaskStatus } from '../../protocol/host-task-operations.ts';
import { verifyEvent } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { discardRequestSchema } from '../../protocol/tasks.ts';
import { HEADS } from '../worktrees/refs.ts';
import { baseTipOf, followRemote, hasOpenPullRequest } from './branch.ts';
import { type LocalBranch, pullRefOf, tipRefOf } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { findMergeCommit } from './find-merge.ts';

type Outcome = LocalBranch['outcome'];

export interface SettleOptions {
  /** Those of the host's owner. */
  trustedKeys: string[];
  /** Whether a turn may be adding to the branch, so that it must not end just because it is merged so far. */
  isInUse: boolean;
}

/** The relay's word is not enough to delete the work that was begun here. */
function isDiscarded({ id, key }: LocalBranch, { outcome }: BranchStatus, trustedKeys: string[]): boolean {
  const command = outcome?.command;
  if (command?.kind !== Kind.command || tagValue(command, 'action') !== 'discard' || !verifyEvent(command))
    return false;
  const request = jsonOf(discardRequestSchema).safeParse(command.content).data;
  return request?.branch === id && (id !== key || trustedKeys.includes(command.pubkey));
}

async function findOwnMerge({ owner, file, log }: TaskContext, branch: LocalBranch, base: string): Promise<Outcome> {
  const tip = branch.reported;
  if (branch.unmerged?.tip === tip && branch.unmerged.base === base) return null;
  const commit = await findMergeCommit(owner, branch, { tip, base }).catch((err) =>
    log.warn({ err }, `Cannot tell whether ${branch.name} is merged.`),
  );
  if (commit) return { type: 'landed', revision: tip, commit, isByCommand: false };
  if (tip !== branch.start) file.update(branch, { unmerged: { tip, base } });
  return null;
}

async function findOutcome(
  context: TaskContext,
  branch: LocalBranch,
  remote: BranchStatus | undefined,
  { trustedKeys, isInUse }: SettleOptions,
): Promise<Outcome> {
  const { owner, log } = context;
  const { landing, unsent, pullRequest } = branch;
  if (!remote && !landing && branch.reported === branch.start) return null;
  const base = await baseTipOf(owner, branch);
  if (landing && base && (await owner.contains(base, landing.commit)))
    return { type: 'landed', ...landing, isByCommand: true };
  if (pullRequest?.mergeCommit && pullRequest.synced) {
    // The relay must hear of the merge first, and a turn that is running must finish.
    const isDue = !isInUse && (remote?.pullRequest?.state === 'merged' || remote?.outcome !== null);
    const { synced, mergeCommit } = pullRequest;
    return isDue ? { type: 'landed', revision: synced.commit, commit: mergeCommit, isByCommand: true } : null;
  }
  if (remote?.outcome?.type === 'discarded')
    return isDiscarded(branch, remote, trustedKeys) ? { type: 'discarded' } : null;
  if (remote?.outcome) {
    // A host that lacks the last revision still knows that it has all of the earlier ones.
    const merged = remote.pullRequest?.state === 'merged' ? remote.pullRequest.revision : null;
    const revision = merged
      ? ((await owner.resolve(merged)) ?? branch.start)
      : ((await owner.resolve(remote.revision.commit)) ?? branch.published ?? branch.start);
    return { type: 'landed', revision, commit: null, isByCommand: true };
  }
  if (!base || isInUse || unsent.length > 0 || hasOpenPullRequest(branch) || (remote && !remote.isOwn)) return null;
  // Another host may have added to it.
  if (remote?.revision.packBytes)
    await followRemote(context, branch, remote).catch((err) => log.warn({ err }, `Cannot update ${branch.name}.`));
  const hasAll = !remote || (await owner.contains(branch.reported, remote.revision.commit));
  return hasAll ? findOwnMerge(context, branch, base) : null;
}

/** Whether all that a commit has is in a revision too. */
export const isCoveredBy = async ({ owner }: TaskContext, revision: string, commit: string): Promise<boolean> =>
  (await owner.resolve(revision)) !== undefined &&
  ((await owner.contains(revision, commit)) || owner.hasSameFiles(revision, commit));

/** Deletes the owner's branch, unless they have it checked out, or it has work that would then be lost. */
export async function deleteBranch(context: TaskContext, branch: LocalBranch): Promise<void> {
  const { owner } = context;
  const { name, outcome } = branch;
  const { refs, checkedOut } = await owner.listRefs();
  const shown = refs.get(HEADS + name);
  if (!shown || checkedOut.has(HEADS + name)) return;
  const covering = outcome?.type === 'landed' ? outcome.revision : branch.reported;
  if (await isCoveredBy(context, covering, shown)) await owner.updateRefs([`delete ${HEADS}${name} ${shown}`]);
}

/** The tip's ref goes last, since the worktrees borrow its objects. */
export async function forgetBranch({ owner, file }: TaskContext, branch: LocalBranch): Promise<void> {
  await owner.updateRefs([tipRefOf, pullRefOf].map((refOf) => `delete ${refOf(branch)}`));
  file.remove(branch);
}

/** A quick test that is false for most tasks at most times. */
export async function mayHaveEnded({ owner, file }: TaskContext, { branches }: TaskStatus): Promise<boolean> {
  const remoteOf = ({ id }: LocalBranch): BranchStatus | undefined => branches.find((it) => it.id === id);
  const isUnfinished = (branch: LocalBranch): boolean =>
    branch.worktrees.length === 0 || remoteOf(branch)?.outcome === null;
  if (file.all.some((branch) => branch.outcome && isUnfinished(branch))) return true;
  const { open } = file;
  if (!open) return false;
  if (open.landing || open.pullRequest?.mergeCommit || remoteOf(open)?.outcome) return true;
  const remote = remoteOf(open);
  if (open.reported === open.start || hasOpenPullRequest(open) || remote?.isOwn === false) return false;
  if (remote && !(await owner.contains(open.reported, remote.revision.commit))) return true;
  return open.unmerged?.tip !== open.reported || open.unmerged.base !== (await baseTipOf(owner, open));
}

/** Updates `status` with what it reports. */
export async function settle(context: TaskContext, status: TaskStatus, options: SettleOptions): Promise<void> {
  const { task, file, relay } = context;
  for (const branch of file.all) {
    const remote = status.branches.find(({ id }) => id === branch.id);
    const outcome = branch.outcome ?? (await findOutcome(context, branch, remote, options));
    if (!outcome) continue;
    if (!branch.outcome) {
      await deleteBranch(context, { ...branch, outcome });
      file.update(branch, { outcome, unsent: [] });
    }
    if (outcome.type === 'landed' && outcome.commit && remote?.isOwn && remote.outcome?.type !== 'landed') {
      await relay.call('landed', { task, branch: branch.id, commit: outcome.commit, isByCommand: outcome.isByCommand });
      remote.outcome = { type: 'landed', commit: outcome.commit, command: null };
    }
    if (branch.worktrees.length === 0) await forgetBranch(context, branch);
  }
}
