// Brings the host's record up to date with the remote's branches and the forge's pull request.
import { pullRefOf, remoteBaseRefOf } from '../tasks/branch-file.ts';
import { findMergeCommit } from '../tasks/find-merge.ts';
import { commitReplacing } from '../tasks/merge.ts';
import { isCoveredBy } from '../tasks/settle.ts';
import { type PullRequestContext, save, show } from './context.ts';
import type { ForgePullRequest } from './forge.ts';

/** Undefined if the remote has no such branch. */
export async function fetchBase({
  owner,
  branch,
  record,
  baseRemote,
}: PullRequestContext): Promise<string | undefined> {
  const tip = await baseRemote.fetch(record.baseBranch);
  if (tip) await owner.updateRefs([`update ${remoteBaseRefOf(branch)} ${tip}`]);
  return tip;
}

/** Records that the remote's branch has the files of a revision, at the commit `head`. */
export async function recordPushed(context: PullRequestContext, head: string, revision: string): Promise<void> {
  const { owner, branch, record } = context;
  await owner.updateRefs([`update ${pullRefOf(branch)} ${head}`]);
  const isNew = head !== record.synced?.head;
  const shown = { ...record.shown, revision, ...(isNew && { checks: null, hasConflicts: false }) };
  save(context, { synced: { head, commit: revision }, pushing: null, shown });
}

/**
 * Returns the tip of the remote's branch, if it has one. What a person has pushed, even by force, becomes a commit
 * that the task can merge: it has their files, and follows the work that was pushed before.
 */
export async function followBranch(context: PullRequestContext): Promise<string | undefined> {
  const { owner, branch, record, pushRemote } = context;
  const head = await pushRemote.fetch(record.branch);
  const { pushing } = record;
  if (head && pushing && (await owner.contains(head, pushing.head)))
    await recordPushed(context, pushing.head, pushing.commit);
  const { synced } = record;
  if (!head || !synced || head === synced.head) return head;
  let { commit } = synced;
  if (!(await owner.hasSameFiles(head, synced.head))) {
    // They may have brought in the base branch, whose changes are not the task's.
    await fetchBase(context);
    commit = await commitReplacing(owner, commit, head);
    await owner.updateRefs([`update ${pullRefOf(branch)} ${commit}`]);
  }
  save(context, { synced: { head, commit }, shown: { ...record.shown, checks: null, hasConflicts: false } });
  return head;
}

/** Whether a revision has all that was on the remote's branch. A merge that changes no file makes no new revision. */
export async function hasPushedWork(context: PullRequestContext, revision: string): Promise<boolean> {
  const { owner, branch, record } = context;
  if (!record.synced || (await owner.contains(revision, record.synced.commit))) return true;
  return (
    (await owner.contains(branch.reported, record.synced.commit)) && isCoveredBy(context, revision, branch.reported)
  );
}

/** Fetch the base branch first, so that a follow-up can begin with the merged work. */
function recordMerge(context: PullRequestContext, mergeCommit: string): void {
  const shown = { ...context.record.shown, state: 'merged', hasConflicts: false } as const;
  save(context, { mergeCommit, wanted: null, refused: null, shown });
}

/** On a forge whose API the host does not know, the base branch shows a merge. */
export async function followBase(context: PullRequestContext): Promise<void> {
  const { owner, branch, record } = context;
  if (!record.synced) return;
  const [tip, base] = [record.synced.commit, await fetchBase(context)];
  const commit = base && (await findMergeCommit(owner, { ...branch, unmerged: null }, { tip, base }));
  if (commit) recordMerge(context, commit);
}

/** A push can arrive just after the merge of `head`. If its revision counted as merged, that work would be deleted. */
async function forgetLatePush(context: PullRequestContext, head: string): Promise<void> {
  const { owner, branch } = context;
  const { synced } = context.record;
  if (!synced || head === synced.head || !(await owner.contains(synced.head, head))) return;
  const tree = await owner.git(['rev-parse', `${head}^{tree}`]);
  const history = await owner.git([
    'rev-list',
    '--no-commit-header',
    '--format=%T %H',
    synced.commit,
    `^${branch.start}`,
  ]);
  const merged = history.split('\n').find((line) => line.startsWith(tree));
  await recordPushed(context, head, merged?.slice(tree.length + 1) ?? branch.start);
}

export async function recordState(context: PullRequestContext, pull: ForgePullRequest): Promise<void> {
  const { number, url, state, head, baseBranch, mergeCommit } = pull;
  const { pushing } = context.record;
  save(context, { baseBranch });
  // The forge may have deleted the branch since.
  if (pushing?.head === head) await recordPushed(context, head, pushing.commit);
  show(context, { number, url });
  if (state !== 'merged') return show(context, { state });
  await forgetLatePush(context, head);
  await fetchBase(context);
  recordMerge(context, mergeCommit ?? head);
}
