// A task's branch in the owner's repository. Its tip only ever moves forward, so no work can drop out of it.
import type { BranchStatus, TaskStatus } from '../../protocol/host-task-operations.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { HEADS } from '../worktrees/refs.ts';
import { type LocalBranch, tipRefOf } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { fetchRevision } from './packs.ts';

/** Why the branch that the owner sees cannot follow the tip. */
export type Obstacle = 'checkedOut' | 'ownersCommits';

export const baseTipOf = async (owner: OwnerRepository, { baseBranch }: LocalBranch): Promise<string | undefined> =>
  baseBranch === null ? undefined : owner.resolve(HEADS + baseBranch);

export const hasOpenPullRequest = ({ pullRequest }: LocalBranch): boolean => pullRequest?.shown.state === 'open';

/** Moves the tip's ref to where the record says, and the owner's branch with it unless that would disturb them. */
export async function moveRefs(owner: OwnerRepository, branch: LocalBranch): Promise<Obstacle | undefined> {
  const { refs, checkedOut } = await owner.listRefs();
  const [commit, ref, tipRef] = [branch.reported, HEADS + branch.name, tipRefOf(branch)];
  const [shown, tip] = [refs.get(ref), refs.get(tipRef)];
  const updates = tip === commit ? [] : [`update ${tipRef} ${commit}`];
  let obstacle: Obstacle | undefined;
  if (shown === undefined) updates.push(`create ${ref} ${commit}`);
  else if (shown !== tip && !(await owner.contains(commit, shown))) obstacle = 'ownersCommits';
  else if (shown !== commit && checkedOut.has(ref)) obstacle = 'checkedOut';
  else if (shown !== commit) updates.push(`update ${ref} ${commit} ${shown}`);
  await owner.updateRefs(updates);
  return obstacle;
}

/** The task's open branch that this repository can work on, because it has the commit at which that began. */
export async function findJoinable(
  { owner, file }: TaskContext,
  { branches }: TaskStatus,
): Promise<BranchStatus | undefined> {
  for (const remote of branches) {
    const isClosedHere = file.all.some(({ id, outcome }) => id === remote.id && outcome);
    if (!remote.outcome && !isClosedHere && remote.mayJoin && (await owner.resolve(remote.start))) return remote;
  }
  return undefined;
}

/** The relay's record of a branch. One that it does not know yet joins any that another host has begun meanwhile. */
export async function findRemote(
  context: TaskContext,
  status: TaskStatus,
  branch: LocalBranch,
): Promise<BranchStatus | undefined> {
  const known = status.branches.find(({ id }) => id === branch.id);
  const joined = known ? undefined : await findJoinable(context, status);
  if (joined) context.file.update(branch, { id: joined.id, start: joined.start, baseBranch: joined.baseBranch });
  return known ?? joined;
}

/** Moves the tip to the relay's newest revision. If the two have diverged, returns that revision for a worktree to merge. */
export async function followRemote(
  context: TaskContext,
  branch: LocalBranch,
  remote: BranchStatus,
  delivery?: string,
): Promise<string | undefined> {
  const { owner, file } = context;
  const { commit } = remote.revision;
  if (await owner.contains(branch.reported, commit)) return undefined;
  await fetchRevision(context, remote, delivery);
  if (!(await owner.contains(commit, branch.reported))) return commit;
  file.update(branch, { reported: commit, published: commit });
  await moveRefs(owner, branch);
  return undefined;
}
