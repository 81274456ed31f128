// An agent's worktrees are beside its repository. When the owner moves the repository, they follow it.
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { readJson, writeJson } from '../../home/files.ts';
import { folderBeside, type Layout } from './layout.ts';

function moveFolder(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    renameSync(from, to);
  } catch (error) {
    // On another disk the agent gets new worktrees, from its tasks' branches.
    if ((error as NodeJS.ErrnoException).code === 'EXDEV') return;
    throw error;
  }
  if (readdirSync(dirname(from)).length === 0) rmdirSync(dirname(from));
}

/** Call this before a sandbox opens the folder. The store's own script then repairs what is inside. */
export function followMove({ repository: { root, gitDir }, folder }: Layout): void {
  const name = basename(folder);
  const record = join(gitDir, 'wilco', 'checkouts', `${name}.json`);
  const oldRoot = readJson(record, z.string());
  if (oldRoot === root) return;
  // If there is still a repository at the old place, this one is a copy.
  if (oldRoot && !existsSync(join(oldRoot, '.git')) && !existsSync(folder)) {
    const old = folderBeside(oldRoot, name);
    if (existsSync(old) && realpathSync(old) === old) moveFolder(old, folder);
  }
  writeJson(record, root);
}
