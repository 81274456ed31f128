// The folders that a sandbox opens for an agent with `--worktree`. The rest of the owner's `.git` stays hidden, because
// its configuration may hold tokens.
import { existsSync, mkdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { findOldWorktrees } from './convert.ts';
import { followMove } from './follow-move.ts';
import type { Layout } from './layout.ts';
import { lfsFolderOf } from './lfs.ts';
import { readGitFile } from './repository.ts';
import { findSubmodules } from './submodules.ts';

/** Git's own limit. */
const MAX_ALTERNATE_DEPTH = 5;

/** A folder of objects, and those that it borrows from in turn. */
function withAlternates(objects: string, depth = 0): string[] {
  if (depth > MAX_ALTERNATE_DEPTH) return [];
  const alternates = readGitFile(objects, 'info/alternates')
    .split('\n')
    .filter((line) => basename(line) === 'objects' && !line.startsWith('#'));
  return [objects, ...alternates.flatMap((line) => withAlternates(resolve(objects, line), depth + 1))];
}

/** Creates the agent's folder, since a sandbox can open only what exists. */
export function worktreeAccess(layout: Layout): { writable: string[]; readable: string[] } {
  const { commonDir } = layout.repository;
  const submodules = findSubmodules(layout.repository);
  followMove(layout);
  mkdirSync(layout.folder, { recursive: true });
  const readable = [
    ...withAlternates(join(commonDir, 'objects')),
    lfsFolderOf(layout),
    ...submodules.paths.flatMap((path) => ['objects', 'shallow'].map((name) => join(submodules.gitDir, path, name))),
    ...findOldWorktrees(layout).map(({ gitDir }) => gitDir),
  ];
  return { writable: [layout.folder], readable: readable.filter(existsSync) };
}
