// The files that agents were sent, on the host's disk: a folder for each agent and thread.
import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Wilco } from '../../client/wilco.ts';
import { namesIn } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { type Attachment, fileName } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import { DAY } from '../../protocol/time.ts';

const KEPT_FOR = 7 * DAY;
const ID_LENGTH = 16;

/** An id is the relay's word, so it is made one part of a path like any name. */
const partFor = (id: string): string => fileName(id.slice(0, ID_LENGTH));

export const receivedFolder = (home: Home, agent: string, thread: string): string =>
  home.path('files', `${partFor(agent)}-${partFor(thread)}`);

/** Removes the folders that no turn has used for a week. The relay still has their files. */
export const pruneReceived = (home: Home): void => prune(home.path('files'));

function prune(all: string): void {
  for (const folder of namesIn(all).map((name) => join(all, name)))
    if (statSync(folder).mtimeMs < Date.now() - KEPT_FOR) rmSync(folder, { recursive: true, force: true });
}

/** Removes all other files from a thread's folder. */
export function keepOnly(folder: string, files: Attachment[]): void {
  const kept = new Set(files.map(({ sha256 }) => partFor(sha256)));
  for (const name of namesIn(folder)) if (!kept.has(name)) rmSync(join(folder, name), { recursive: true, force: true });
}

/** Fetches a file into a thread's folder, unless it is there, and gives its path. It is never there in part. */
export async function saveReceived(
  wilco: Wilco,
  folder: string,
  file: Attachment,
  signal?: AbortSignal,
): Promise<string> {
  const path = join(folder, partFor(file.sha256), fileName(file.name));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  utimesSync(folder, new Date(), new Date());
  if (existsSync(path)) return path;
  prune(dirname(folder));
  const blob = await wilco.download(file, { signal });
  const draft = join(dirname(path), `.${randomHex(8)}`);
  await writeFile(draft, blob.stream(), { mode: 0o400 });
  renameSync(draft, path);
  return path;
}
