// Merges commits in the owner's repository, with no checkout.
import { WilcoError } from '../../protocol/errors.ts';
import { taskLimits } from '../../protocol/tasks.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';

export type Merge = { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };

/** Git's exit code for options that it does not know. */
const USAGE_ERROR = 129;

export const identityOf = (name: string): NodeJS.ProcessEnv => ({
  GIT_AUTHOR_NAME: name,
  GIT_AUTHOR_EMAIL: `${name}@wilco.invalid`,
  GIT_COMMITTER_NAME: name,
  GIT_COMMITTER_EMAIL: `${name}@wilco.invalid`,
});

export const commitAsWilco = (
  owner: OwnerRepository,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> =>
  owner.git(['commit-tree', '--no-gpg-sign', ...parents.flatMap((it) => ['-p', it]), '-m', message, tree], {
    variables: identityOf('wilco'),
  });

/** The owner's merge drivers would get the agent's files, outside the sandbox. Git's own text merge takes their place. */
async function withoutDrivers(owner: OwnerRepository): Promise<string[]> {
  const keys = await owner.tryGit(['config', '--name-only', '--get-regexp', '^merge\\..+\\.driver$']);
  return ['-c', 'merge.renormalize=false', ...(keys?.split('\n') ?? []).map((key) => `--config-env=${key}=TEXT_MERGE`)];
}

export async function mergeCommits(owner: OwnerRepository, ours: string, theirs: string): Promise<Merge> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
  const { output, exitCode, failure } = await owner.run([...(await withoutDrivers(owner)), ...args], {
    // A driver's temporary files go there.
    cwd: owner.repository.gitDir,
    variables: { TEXT_MERGE: 'git merge-file --quiet %A %O %B || exit 1' },
  });
  const [tree = '', ...files] = output.split('\0');
  if (exitCode === 0) return { tree };
  if (exitCode === 1 && tree !== '') return { conflicts: files.filter(Boolean).slice(0, taskLimits.conflictFiles) };
  if (exitCode === USAGE_ERROR)
    throw new WilcoError('user_error', "Merging needs git 2.38. Upgrade git on the host's machine.");
  throw new Error(`git cannot merge in ${owner.repository.root}: ${failure}`);
}

/** Applies exactly the difference from `base` to `commit` onto `target`, whatever history the two share. */
export async function applyDifference(
  owner: OwnerRepository,
  target: string,
  base: string,
  commit: string,
): Promise<Merge> {
  if (target === base) return { tree: await owner.git(['rev-parse', `${commit}^{tree}`]) };
  // Before git 2.40, a merge's base can be chosen only by making it the parent of both sides.
  const onBase = (it: string): Promise<string> => commitAsWilco(owner, `${it}^{tree}`, [base], 'Temporary');
  return mergeCommits(owner, await onBase(target), await onBase(commit));
}

/** A commit with the files of `next`. Merged into work that has `old`, it applies only the difference between the two. */
export const commitReplacing = (owner: OwnerRepository, old: string, next: string): Promise<string> =>
  commitAsWilco(owner, `${next}^{tree}`, [next, old], 'Move to the new base');
