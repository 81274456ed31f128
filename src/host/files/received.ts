// Stores the files that agents were sent, in one folder per agent and thread.
import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Wilco } from '../../client/wilco.ts';
import { listFolder } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { type Attachment, nameOnDisk } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import { DAY } from '../../protocol/time.ts';

const RETENTION_MS = 7 * DAY;
const ID_LENGTH = 16;

/** Ids come from the relay and are not trusted, so each is sanitised like a file name. */
const toPathSegment = (id: string): string => nameOnDisk(id.slice(0, ID_LENGTH));

/** The folder that an agent's sandbox can read. */
export const agentFilesFolder = (home: Home, agent: string): string => home.path('files', toPathSegment(agent));

export const receivedFolder = (home: Home, agent: string, thread: string): string =>
  join(agentFilesFolder(home, agent), toPathSegment(thread));

/** Removes the folders that no turn has used for a week. The relay still has their files. Call it before any agent runs. */
export function pruneReceived(home: Home): void {
  for (const folder of listFolder(home.path('files')).map((name) => home.path('files', name))) {
    if (!statSync(folder).isDirectory()) continue;
    prune(folder);
    if (listFolder(folder).length === 0) rmSync(folder, { recursive: true });
  }
}

function prune(root: string): void {
  for (const folder of listFolder(root).map((name) => join(root, name)))
    if (statSync(folder).mtimeMs < Date.now() - RETENTION_MS) rmSync(folder, { recursive: true, force: true });
}

/** Removes everything but `files` from a thread's folder. */
export function removeOtherFiles(folder: string, files: Attachment[]): void {
  const wanted = new Set(files.map(({ sha256 }) => toPathSegment(sha256)));
  for (const name of listFolder(folder))
    if (!wanted.has(name)) rmSync(join(folder, name), { recursive: true, force: true });
}

/** Downloads a file into a thread's folder unless it is already there, and returns its path. The write is atomic. */
export async function saveReceived(
  wilco: Wilco,
  folder: string,
  file: Attachment,
  signal?: AbortSignal,
): Promise<string> {
  const path = join(folder, toPathSegment(file.sha256), nameOnDisk(file.name));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  utimesSync(folder, new Date(), new Date());
  if (existsSync(path)) return path;
  prune(dirname(folder));
  const blob = await wilco.download(file, { signal });
  const tempPath = join(dirname(path), `.${randomHex(8)}`);
  await writeFile(tempPath, blob.stream(), { mode: 0o400 });
  renameSync(tempPath, path);
  return path;
}
