// Removes an agent's worktree once nothing in it is needed. Only a discard deletes work that has not landed.
import type { Authorship, Keeps } from '../worktrees/store.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import type { LocalBranch } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { deleteBranch, forgetBranch, isCoveredBy } from './settle.ts';

export type Worker = Authorship & { pubkey: string; worktrees: Worktrees };

/**
 * - `ended`: its branch has landed or was discarded.
 * - `reopened`: the same, and a new turn is about to take over whatever has to stay.
 * - `unused`: either of those, or its branch never had work.
 */
export type Occasion = 'ended' | 'reopened' | 'unused';

/** Ignored files have no other copy, so they go only if the owner told Wilco to end the task. */
function keepsOf({ outcome }: LocalBranch): Keeps {
  if (outcome?.type === 'discarded') return 'nothing';
  return outcome?.isByCommand ? 'submodules' : 'ignored';
}

export async function removeWorktree(
  context: TaskContext,
  { pubkey, worktrees, ...authorship }: Worker,
  occasion: Occasion,
  signal: AbortSignal,
): Promise<void> {
  const { task, file } = context;
  for (const branch of file.all) {
    const { outcome, start, reported } = branch;
    const others = branch.worktrees.filter(({ agent }) => agent !== pubkey);
    if (others.length === branch.worktrees.length || !(outcome || (occasion === 'unused' && reported === start)))
      continue;
    const isSaved = (commit: string): Promise<boolean> =>
      outcome?.type === 'landed'
        ? isCoveredBy(context, outcome.revision, commit)
        : context.owner.contains(start, commit);
    const isGone = await worktrees.remove(task, { ...authorship, keeps: keepsOf(branch), isSaved }, signal);
    const isLetGo = isGone || occasion === 'reopened';
    file.update(branch, { worktrees: isLetGo ? others : [...others, { agent: pubkey, isKept: outcome !== null }] });
    if (outcome || branch.worktrees.length > 0) continue;
    await deleteBranch(context, branch);
    await forgetBranch(context, branch);
  }
}
