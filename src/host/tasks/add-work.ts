// Merges a worktree's snapshot into its task's branch.
import type { Snapshot } from '../worktrees/snapshot.ts';
import { moveRefs, type Obstacle } from './branch.ts';
import type { LocalBranch, Unsent } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { commitAsWilco, mergeCommits } from './merge.ts';

export interface AddedWork {
  branch: string;
  obstacle?: Obstacle;
  /** If there are any, the work is not on the branch. */
  conflicts: string[];
}

type Worker = Pick<Unsent, 'delivery' | 'agent' | 'hasCheck'>;

async function combine({ owner }: TaskContext, tip: string, commit: string): Promise<string | string[]> {
  if (await owner.contains(commit, tip)) return commit;
  if (await owner.contains(tip, commit)) return tip;
  const { tree, conflicts } = await mergeCommits(owner, tip, commit);
  return conflicts ?? commitAsWilco(owner, tree, [tip, commit], 'Merge the work of two agents');
}

/** Saves what the relay must be told before anything else, so that a crash cannot hide the work. */
export async function addWork(
  context: TaskContext,
  branch: LocalBranch,
  snapshot: Snapshot,
  worker: Worker,
): Promise<AddedWork> {
  const { owner, file } = context;
  const combined = snapshot.commit ? await combine(context, branch.reported, snapshot.commit) : snapshot.conflicts;
  if (typeof combined !== 'string') {
    if (combined.length > 0)
      file.update(branch, { unsent: [...branch.unsent, { ...worker, commit: null, conflicts: combined }] });
    return { branch: branch.name, conflicts: combined };
  }
  // Work that the relay does not have gets another chance, under this turn's answer.
  if (combined !== branch.reported || combined !== (branch.published ?? branch.start))
    file.update(branch, {
      reported: combined,
      unsent: [...branch.unsent, { ...worker, commit: combined, conflicts: [] }],
    });
  return { branch: branch.name, obstacle: await moveRefs(owner, branch), conflicts: [] };
}
