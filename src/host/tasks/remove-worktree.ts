// Removes an agent's worktree once nothing in it is needed. Only a discard deletes work that has not landed.
import type { Authorship, Keeps } from '../worktrees/store.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import type { BranchFile, LocalBranch } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { deleteBranch, forgetBranch, isCoveredBy } from './settle.ts';

export type Worker = Authorship & { worktrees: Worktrees };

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

/** The branch for which an agent has a worktree, if that may go on this occasion. */
export function findRemovable({ all }: BranchFile, agent: string, occasion: Occasion): LocalBranch | undefined {
  const branch = all.find(({ worktrees }) => worktrees.some(({ name }) => name === agent));
  return branch && (branch.outcome || (occasion === 'unused' && branch.reported === branch.start)) ? branch : undefined;
}

/** Returns the revision that has landed, if the worktree stays. */
export async function removeWorktree(
  context: TaskContext,
  { worktrees, ...authorship }: Worker,
  occasion: Occasion,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { task, owner, file } = context;
  const name = authorship.agent;
  const branch = findRemovable(file, name, occasion);
  if (!branch) return undefined;
  const { outcome, start } = branch;
  const landed = outcome?.type === 'landed' ? outcome.revision : undefined;
  const isSaved = (commit: string): Promise<boolean> =>
    landed ? isCoveredBy(context, landed, commit) : owner.contains(start, commit);
  const isGone = await worktrees.remove(task, { ...authorship, keeps: keepsOf(branch), isSaved }, signal);
  const others = branch.worktrees.filter((it) => it.name !== name);
  const isLetGo = isGone || occasion === 'reopened';
  file.update(branch, { worktrees: isLetGo ? others : [...others, { name, isKept: outcome !== null }] });
  if (!outcome && branch.worktrees.length === 0) {
    await deleteBranch(context, branch);
    await forgetBranch(context, branch);
  }
  return isGone ? undefined : landed;
}
