// Finds out whether the owner has merged a branch with git: by a merge, a squash or a rebase.
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import type { LocalBranch } from './branch-file.ts';
import { mergeCommits } from './merge.ts';

const MAX_PATHS = 100;
const MAX_CANDIDATES = 50;

/** The first commit of the base branch that has all of the work. Later commits may have changed it again. */
export async function findMergeCommit(
  owner: OwnerRepository,
  { start, unmerged }: LocalBranch,
  { tip, base }: { tip: string; base: string },
): Promise<string | undefined> {
  const mergeBase = await owner.mergeBase(base, tip);
  if (!mergeBase || tip === start || (mergeBase === base && base !== tip)) return undefined;
  const fork = mergeBase === tip ? start : mergeBase;
  const paths = await owner.listChangedPaths(fork, tip);
  if (paths.length === 0) return undefined;

  const known = [fork, ...(unmerged?.tip === tip ? [unmerged.base] : [])].map((it) => `^${it}`);
  const list = [
    '--literal-pathspecs',
    'rev-list',
    '--ignore-missing',
    '--first-parent',
    '--reverse',
    `-${MAX_CANDIDATES}`,
  ];
  const candidates = await owner.git([...list, base, ...known, '--', ...paths.slice(0, MAX_PATHS)]);
  for (const commit of candidates.split('\n').filter(Boolean)) {
    const { tree } = await mergeCommits(owner, commit, tip);
    if (tree && (await owner.hasSameFiles(commit, tree))) return commit;
  }
  return mergeBase === tip ? tip : undefined;
}
