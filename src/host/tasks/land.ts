// Makes one commit on the base branch, which has exactly the difference that the owner reviewed.
import type { LandRequest } from '../../protocol/tasks.ts';
import { findMissingLfsFiles } from '../worktrees/lfs.ts';
import { baseTipOf } from './branch.ts';
import { type LocalBranch, remoteBaseRefOf } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { checkRevision, conflict, type Landable } from './landable.ts';
import { applyDifference } from './merge.ts';
import { moveBase } from './move-base.ts';
import { commitAsOwner, withTrailers } from './owner-commit.ts';
import { listFiles } from './text.ts';

/** Throws a `conflict`, with nothing changed, if the revision cannot land. The caller then settles the task. */
export async function landBranch(
  context: TaskContext,
  branch: LocalBranch,
  remote: Landable,
  request: LandRequest,
): Promise<void> {
  const { task, owner, file, relay } = context;
  await checkRevision(context, branch, remote, request);
  const { commit: revision, base } = remote.revision;
  const { name, baseBranch } = branch;
  const target = await baseTipOf(owner, branch);
  if (baseBranch === null) throw conflict(`The task began on no branch. Merge ${name} with git, where you want it.`);
  if (!target)
    throw conflict(`The task began on ${baseBranch}, which is gone. Create it again, or merge ${name} with git.`);
  const { tree, conflicts } = await applyDifference(owner, target, base, revision);
  if (conflicts) {
    if (!(await owner.contains(target, base)) && (await owner.contains(remoteBaseRefOf(branch), base)))
      throw conflict(`It builds on commits that your ${baseBranch} lacks. Pull them, or land with --pr.`);
    await relay.call('baseConflict', { task, branch: branch.id, files: conflicts });
    throw conflict(
      `It conflicts with ${baseBranch} in ${listFiles(conflicts)}. Ask the agent, in the task's thread, to resolve that.`,
    );
  }
  const missing = await findMissingLfsFiles(owner, target, tree);
  if (missing.length > 0)
    throw conflict(
      `${owner.repository.root} lacks the Git LFS files ${listFiles(missing)}. Fetch them, or copy them from the machine where they were made.`,
    );
  const isThere = await owner.hasSameFiles(target, tree);
  const commit = isThere
    ? target
    : await commitAsOwner(owner, remote.owner, tree, [target], withTrailers(request, remote));
  file.update(branch, { landing: { revision, commit } });
  if (!isThere) await moveBase(owner, baseBranch, target, commit);
}
