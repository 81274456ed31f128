// Copies the ignored files that `.worktreeinclude` names, such as `.env`, from the owner's checkout into a worktree.
import { lstatSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withArchive } from './archive.ts';
import type { Repositories } from './repositories.ts';

export const INCLUDE_FILE = '.worktreeinclude';

/** Paths travel one to a line. */
const isOneLine = (path: string): boolean => path !== '' && !/\p{Cc}/u.test(path);

/** The folders that lead to a path, each with a slash at its end as git lists them. */
const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\/(?!$)/g)].map(({ index }) => path.slice(0, index + 1));

/** Git also lists a folder that no pattern matches, if every file in it does. Those files are then listed too. */
function innermostPaths(listed: string[]): string[] {
  const folders = new Set(listed.flatMap(foldersAbove));
  return listed.filter((path) => !folders.has(path));
}

function coveredBy(paths: string[], others: string[]): string[] {
  const covering = new Set(others);
  return paths.filter((path) => [path, ...foldersAbove(path)].some((it) => covering.has(it)));
}

/** What is in both lists, where a folder stands for all that is in it. */
function pathsInBoth(lists: string[][]): string[] {
  const [first = [], second = []] = lists.map(innermostPaths);
  return [...new Set([...coveredBy(first, second), ...coveredBy(second, first)])].filter(isOneLine);
}

/** A folder may have been replaced by a link since git listed it, and tar would follow that. */
function checkNoLinkAbove(root: string, paths: string[]): void {
  for (const folder of new Set(paths.map((path) => dirname(join(root, path)))))
    if (realpathSync(folder) !== folder) throw new Error(`${folder} is now behind a link, so nothing was copied.`);
}

/** Copies only what the worktree lacks, so the agent's own changes stay. */
export async function copyIncludedFiles(repositories: Repositories, id: string): Promise<void> {
  const { layout, owner, store } = repositories;
  const patterns = join(layout.repository.root, INCLUDE_FILE);
  if (!lstatSync(patterns, { throwIfNoEntry: false })?.isFile()) return;
  const included = pathsInBoth(await Promise.all([owner.listIgnored(patterns), owner.listIgnored()]));
  if (included.length === 0) return;
  // The agent's answer can narrow the list, and add nothing to it.
  const wanted = new Set(await store.listMissing(id, included));
  const missing = included.filter((path) => wanted.has(path)).map((path) => path.replace(/\/$/, ''));
  if (missing.length === 0) return;
  checkNoLinkAbove(layout.repository.root, missing);
  await withArchive(repositories, missing, (archive) => store.unpack(id, archive));
  // Only now is the archive known to be whole. A folder that is in place is never copied again.
  await store.moveUnpacked(id, missing);
}
