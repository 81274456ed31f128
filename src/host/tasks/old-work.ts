// In earlier releases each agent had a branch and a worktree of its own in each thread. This finds them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, writePrivate } from '../../home/files.ts';
import { convertedFolderOf, findOldWorktrees } from '../worktrees/convert.ts';
import { isWorktreeId, type Layout } from '../worktrees/layout.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { HEADS } from '../worktrees/refs.ts';

const markOf = (layout: Layout, id: string): string => join(convertedFolderOf(layout), `${id}.in-task`);

/** The ids of the agent's old worktrees and branches, less those whose work has been put in a task. */
export async function listOldWork(layout: Layout, owner: OwnerRepository): Promise<string[]> {
  const prefix = HEADS + layout.branchPrefix;
  const branches = (await owner.git(['for-each-ref', '--format=%(refname)', prefix])).split('\n');
  const ids = new Set([
    ...branches.map((ref) => ref.slice(prefix.length)),
    ...findOldWorktrees(layout).map(({ id }) => id),
    ...listFolder(convertedFolderOf(layout)),
  ]);
  return [...ids].filter((id) => isWorktreeId(id) && !existsSync(markOf(layout, id)));
}

/** Called last, so that every step before it is repeated after a crash. */
export const markAsInTask = (layout: Layout, id: string): void => writePrivate(markOf(layout, id), '');
