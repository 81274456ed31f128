// Copies the ignored files that `.worktreeinclude` names, such as `.env`, from the owner's checkout into a worktree.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Repositories } from './repositories.ts';

export const INCLUDE_FILE = '.worktreeinclude';

/** Paths travel one to a line. */
const isOneLine = (path: string): boolean => path !== '' && !/\p{Cc}/u.test(path);

/** Git lists a folder with a slash at its end, and sometimes the files in it too. The list is sorted. */
export function outermostPaths(listed: string[]): string[] {
  const kept: string[] = [];
  for (const path of listed.filter(isOneLine)) {
    const last = kept.at(-1);
    if (!last?.endsWith('/') || !path.startsWith(last)) kept.push(path);
  }
  return kept.map((path) => path.replace(/\/$/, ''));
}

/** Copies only what the worktree lacks, so the agent's own changes stay. */
export async function copyIncludedFiles({ layout, owner, store }: Repositories, id: string): Promise<void> {
  const patterns = join(layout.repository.root, INCLUDE_FILE);
  if (!lstatSync(patterns, { throwIfNoEntry: false })?.isFile()) return;
  const included = outermostPaths(await owner.listIgnored(patterns));
  if (included.length === 0) return;
  // The agent's answer can narrow the list, and add nothing to it.
  const wanted = new Set(await store.listMissing(id, included));
  const missing = included.filter((path) => wanted.has(path));
  if (missing.length === 0) return;
  await owner.withArchive(missing, (archive) => store.unpack(id, archive));
  // Only now is the archive known to be whole. A folder that is in place is never copied again.
  await store.moveUnpacked(id, missing);
}
