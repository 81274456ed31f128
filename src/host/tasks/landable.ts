// Whether a revision may land, on its base branch or in a pull request.
import { createHash } from 'node:crypto';
import { WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus, TaskStatus } from '../../protocol/host-task-operations.ts';
import { findLandingObstacle, type LandRequest } from '../../protocol/tasks.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import type { LocalBranch } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { readDiff } from './diff.ts';
import { fetchRevision } from './packs.ts';
import { isCoveredBy } from './settle.ts';

export type Landable = BranchStatus & { isBusy: boolean };

export const conflict = (message: string): WilcoError => new WilcoError('conflict', message);

export const isConflict = (error: unknown): error is WilcoError =>
  error instanceof WilcoError && error.code === 'conflict';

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

/** Throws a `conflict` unless the revision is the newest, is ready, and is what the owner was shown. */
export async function checkRevision(
  context: TaskContext,
  branch: LocalBranch,
  remote: Landable,
  request: Pick<LandRequest, 'revision' | 'force'>,
): Promise<void> {
  const { owner } = context;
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
}
