// Earlier releases linked an agent's worktrees to the owner's repository. This moves them to the agent's store.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWorktreeId, type Layout } from './layout.ts';

import { HEADS } from './refs.ts';
import type { Repositories } from './repositories.ts';
import { linkedGitDirs, readPointer } from './repository.ts';

export interface OldWorktree {
  id: string;
  /** Git's folder for it in the owner's repository. */
  gitDir: string;
}

/** Where the owner's repository keeps what it knew of an agent's old worktrees. */
export const convertedFolderOf = ({ repository, folder }: Layout): string =>
  join(repository.commonDir, 'wilco-converted', basename(folder));

/** Goes by the owner's repository alone, because an agent can change what its worktrees say. */
export const findOldWorktrees = ({ repository, folder }: Layout): OldWorktree[] =>
  linkedGitDirs(repository).flatMap((gitDir) => {
    const worktree = dirname(readPointer(join(gitDir, 'gitdir')) ?? '');
    const id = basename(worktree);
    return dirname(worktree) === folder && isWorktreeId(id) ? { id, gitDir } : [];
  });

/** The owner's repository lets go of the worktree last and in one step, so after a crash this runs again. */
export async function convertWorktree(
  { layout, owner, store }: Repositories,
  { id, gitDir }: OldWorktree,
): Promise<void> {
  const branch = layout.branchPrefix + id;
  const { refs } = await owner.listRefs();
  const tip = refs.get(HEADS + branch) ?? '';

  await store.convert({ id, old: gitDir, tip, base: await owner.head() });
  // It is kept, in case the machine loses power before the store's copy is on the disk.
  const kept = join(convertedFolderOf(layout), id);
  rmSync(kept, { recursive: true, force: true });
  mkdirSync(dirname(kept), { recursive: true });
  renameSync(gitDir, kept);
}
