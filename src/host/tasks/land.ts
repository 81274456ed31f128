// Makes one commit on the base branch, which has exactly the difference that the owner reviewed.
import { createHash } from 'node:crypto';
import { WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus, TaskStatus } from '../../protocol/host-task-operations.ts';
import { findLandingObstacle, type LandRequest, REVISION_TRAILER, TASK_TRAILER } from '../../protocol/tasks.ts';
import { findMissingLfsFiles } from '../worktrees/lfs.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { baseTipOf } from './branch.ts';
import type { LocalBranch } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { readDiff } from './diff.ts';
import { applyDifference, identityOf } from './merge.ts';
import { moveBase } from './move-base.ts';
import { fetchRevision } from './packs.ts';
import { isCoveredBy } from './settle.ts';
import { listFiles } from './text.ts';

const conflict = (message: string): WilcoError => new WilcoError('conflict', message);

function withTrailers({ task, revision, message }: LandRequest, { agents }: BranchStatus): string {
  const trailers = [
    `${TASK_TRAILER}: ${task}`,
    `${REVISION_TRAILER}: ${revision}`,
    ...agents.map(({ name }) => `Wilco-Agent: ${name.replace(/\s/g, '')}`),
  ];
  const text = message.replace(/\r\n?/g, '\n').replaceAll('\0', '');
  // Git reads trailers only in the last paragraph, which may already have some.
  const hasTrailers = /\n\n([\w-]+: .+\n?)+$/.test(text);
  return `${text}${hasTrailers ? '\n' : '\n\n'}${trailers.join('\n')}\n`;
}

/** With the owner's own name and signature, as `git commit` would. */
async function commitAsOwner(
  owner: OwnerRepository,
  handle: string,
  tree: string,
  parent: string,
  input: string,
): Promise<string> {
  const [identity, signs] = await Promise.all([
    owner.tryGit(['var', 'GIT_COMMITTER_IDENT']),
    owner.tryGit(['config', '--bool', 'commit.gpgSign']),
  ]);
  const args = ['commit-tree', ...(signs === 'true' ? ['-S'] : []), '-p', parent, tree];
  const { output, failure } = await owner.run(args, { input, variables: identity ? {} : identityOf(handle) });
  if (failure === undefined) return output;
  const fix = signs === 'true' ? ' Make sure that the host can use your signing key without a prompt.' : '';
  throw conflict(`Git cannot make the commit in ${owner.repository.root}.${fix}\n${failure}`);
}

/** The branch that a request names, or undefined if that has already landed. `isHere` says that the host has it. */
export function findLandable(status: TaskStatus, request: LandRequest, isHere: boolean): BranchStatus | undefined {
  const remote = status.branches.find(({ id, isOwn }) => id === request.branch && isOwn);
  if (!remote) throw new WilcoError('not_found', 'The task has no such branch on this host.');
  const { name, repository, outcome, revision } = remote;
  if (outcome?.type === 'discarded') throw conflict(`${name} was discarded.`);
  if (outcome && revision.commit !== request.revision)
    throw conflict(`${name} has already landed, with a later revision.`);
  if (outcome) return undefined;
  if (isHere) return remote;
  const fix = 'If it has moved, run `wilco agents edit NAME --cwd` with its new place, and land again.';
  throw conflict(`The host cannot find ${name} in the repository ${repository}. ${fix}`);
}

/** Another person's host could show one diff and send other commits. */
async function confirmDiff(owner: OwnerRepository, { name, revision }: BranchStatus): Promise<void> {
  const { foreignDiff, base, commit } = revision;
  if (foreignDiff === null) return;
  const { list, patch } = await readDiff(owner.stream.bind(owner), base, commit);
  if (createHash('sha256').update(list).update(patch).digest('hex') === foreignDiff) return;
  const fix = `Review it with \`git diff ${base} ${commit}\` in ${owner.repository.root}, and merge it with git.`;
  throw conflict(`Another person's host made the diff of ${name}, and this host's git gives a different one. ${fix}`);
}

/** Throws a `conflict`, with nothing changed, if the revision cannot land. The caller then settles the task. */
export async function landBranch(
  context: TaskContext,
  branch: LocalBranch,
  remote: BranchStatus & { isBusy: boolean },
  request: LandRequest,
): Promise<void> {
  const { task, owner, file, relay } = context;
  const obstacle = findLandingObstacle(remote, request);
  if (obstacle) throw conflict(obstacle);
  const { commit: revision, base } = remote.revision;
  if (branch.unsent.some(({ commit }) => commit))
    throw conflict(
      `${branch.name} has newer work, whose revision could not be published. The host's logs/host.log says why.`,
    );
  await fetchRevision(context, remote);
  if (!(await isCoveredBy(context, revision, branch.reported)))
    throw conflict(`${branch.name} has newer work than that revision. Ask an agent in the task's thread to merge it.`);
  if (!(await owner.contains(revision, base)))
    throw conflict("The relay's record of the revision does not match its commits.");

  await confirmDiff(owner, remote);

  const { name, baseBranch } = branch;
  const target = await baseTipOf(owner, branch);
  if (baseBranch === null) throw conflict(`The task began on no branch. Merge ${name} with git, where you want it.`);
  if (!target)
    throw conflict(`The task began on ${baseBranch}, which is gone. Create it again, or merge ${name} with git.`);
  const { tree, conflicts } = await applyDifference(owner, target, base, revision);
  if (conflicts) {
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
    : await commitAsOwner(owner, remote.owner, tree, target, withTrailers(request, remote));
  file.update(branch, { landing: { revision, commit } });
  if (!isThere) await moveBase(owner, baseBranch, target, commit);
}
