// Finds the submodules that the owner has fetched. A worktree borrows their objects, and so needs no network or login.
import { lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Repository } from './repository.ts';

export interface Submodules {
  gitDir: string;
  /** In `gitDir`, such as `modules/lib`. */
  paths: string[];
}

/** A name may have slashes, and a submodule its own submodules. */
const MAX_DEPTH = 16;

const entryAt = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

function gitDirsIn(folder: string, depth: number): string[] {
  if (depth > MAX_DEPTH || !entryAt(folder)?.isDirectory()) return [];
  if (entryAt(join(folder, 'HEAD'))?.isFile() && entryAt(join(folder, 'objects'))?.isDirectory())
    return [folder, ...gitDirsIn(join(folder, 'modules'), depth + 1)];
  return readdirSync(folder).flatMap((name) => gitDirsIn(join(folder, name), depth + 1));
}

/** A linked worktree that has no submodules of its own uses the main checkout's. */
export function findSubmodules({ gitDir: own, commonDir }: Repository): Submodules {
  const gitDir = entryAt(join(own, 'modules')) ? own : commonDir;
  const paths = gitDirsIn(join(gitDir, 'modules'), 0).map((path) => relative(gitDir, path));
  return { gitDir, paths: paths.filter((path) => !path.includes('\n')) };
}
