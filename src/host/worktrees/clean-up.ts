// Removes the worktrees and branches that have no work of their own.
import { ownersRef, publishedRef, worktreeTips } from './publish.ts';
import { HEADS } from './refs.ts';
import type { Repositories } from './repositories.ts';

/** Call this only when the agent has no process. */
export async function removeUnusedWorktrees({ layout, owner, store }: Repositories): Promise<void> {
  // A detached HEAD, as used for a review, may contain the commits now but lose them at the next checkout.
  if (!(await owner.isOnBranch())) return;
  const [head, { refs, checkedOut }] = await Promise.all([owner.head(), owner.listRefs()]);
  const isMerged = async (branch: string): Promise<boolean> => {
    const tip = refs.get(HEADS + branch);
    return !tip || (!checkedOut.has(HEADS + branch) && owner.contains(head, tip));
  };
  const merged = new Map<string, string>();
  for (const [id, tip] of worktreeTips(layout.branchPrefix, refs, await store.listRefs()))
    if ((await owner.contains(head, tip)) && (await isMerged(layout.branchPrefix + id))) merged.set(id, tip);
  if (merged.size === 0) return;

  for (const id of await store.removeUnused(merged)) {
    const records = [...refs.keys()].filter((name) => name.startsWith(publishedRef(layout.branchPrefix + id)));
    for (const branch of records.map((name) => name.slice(publishedRef('').length))) {
      if (!(await isMerged(branch))) continue;
      const names = [HEADS + branch, publishedRef(branch), ownersRef(branch)].filter((name) => refs.has(name));
      await owner.updateRefs(names.map((name) => `delete ${name} ${refs.get(name)}`));
    }
  }
}
