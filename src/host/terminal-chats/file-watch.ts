// Warns a chat that someone else has a lease on a file, or that the file has changed since the chat read it.
import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { relativeToRoot } from '../../home/file-lease-paths.ts';
import type { LocalResults } from '../../home/socket.ts';
import { pathsOverlap } from '../../policy/file-leases.ts';
import type { ChatUpdate } from '../../protocol/chat-reports.ts';
import { describeFileLease } from '../../protocol/file-leases.ts';
import { NUDGE_PREFIX } from './nudge-text.ts';
import type { TouchedFiles } from './touched-files.ts';

export interface FileWatchContext extends Pick<ChatUpdate, 'name' | 'leases'> {
  root: string;
  /** The relay's time. */
  now: number;
}

/** A larger file is compared by size and modification time, because the hook is waiting. */
const MAX_HASHED_BYTES = 2 * 1024 * 1024;
const MAX_TRACKED_FILES = 2000;

/** Undefined if the path is not a file or cannot be read. */
async function fingerprint(path: string): Promise<string | undefined> {
  const file = await stat(path).catch(() => null);
  if (!file?.isFile()) return undefined;
  if (file.size > MAX_HASHED_BYTES) return `${file.size}:${file.mtimeMs}`;
  const bytes = await readFile(path).catch(() => null);
  return bytes ? createHash('sha256').update(bytes).digest('hex') : undefined;
}

function fileLeaseWarnings(file: string, { name, leases, root, now }: FileWatchContext): string[] {
  const path = leases.length > 0 ? relativeToRoot(root, file) : undefined;
  const covering = leases.filter(
    (fileLease) => path !== undefined && fileLease.expiresAt > now && pathsOverlap(fileLease.path, path),
  );
  // If this chat holds one of the file leases, all of them are shared.
  if (covering.some(({ holder }) => holder === name)) return [];
  return covering.map(
    (fileLease) =>
      `${NUDGE_PREFIX} ${JSON.stringify(path)} is leased: ${describeFileLease(fileLease, now)}. Ask before you change it.`,
  );
}

export class FileWatch {
  /** By path: the file's fingerprint when the chat last read or wrote it. */
  readonly #known = new LRUCache<string, string>({ max: MAX_TRACKED_FILES });
  /**
   * Warnings found before an edit, for a harness that can show them to the model only afterwards. Keyed by path,
   * because tool calls overlap.
   */
  readonly #deferredWarnings = new LRUCache<string, string[]>({ max: MAX_TRACKED_FILES });

  /** The warnings for a tool call that is about to run. With `defer`, `afterTool` returns them again. */
  async beforeTool({ edits }: TouchedFiles, context: FileWatchContext, defer: boolean): Promise<string[]> {
    const all: string[] = [];
    for (const file of edits) {
      const warnings = fileLeaseWarnings(file, context);
      const known = this.#known.get(file);
      if (known !== undefined && known !== (await fingerprint(file)))
        warnings.push(
          `${NUDGE_PREFIX} ${JSON.stringify(file)} has changed since you read it. Read it again, and keep that change.`,
        );
      if (defer) this.#deferredWarnings.set(file, warnings);
      all.push(...warnings);
    }
    return all;
  }

  /**
   * Compares each file with the version that the chat last saw. With `markAsRead`, records the current version first.
   */
  async drift(paths: string[], markAsRead: boolean): Promise<LocalResults['drift']> {
    const files: LocalResults['drift'] = [];
    for (const path of paths) {
      const now = await fingerprint(path);
      if (markAsRead) this.#known.set(path, now);
      const known = this.#known.get(path);
      files.push({ path, state: known === undefined ? 'unread' : known === now ? 'unchanged' : 'changed' });
    }
    return files;
  }

  /**
   * Records the files after a tool call. A model reads before it edits, so a read is the best time to warn of a file
   * lease.
   */
  async afterTool({ edits, reads }: TouchedFiles, context: FileWatchContext): Promise<string[]> {
    const warnings = edits.flatMap((file) => this.#deferredWarnings.get(file) ?? []);
    for (const file of edits) this.#deferredWarnings.delete(file);
    for (const file of [...edits, ...reads]) {
      const [now, previous] = [await fingerprint(file), this.#known.get(file)];
      this.#known.set(file, now);
      if (now !== undefined && now !== previous && reads.includes(file))
        warnings.push(...fileLeaseWarnings(file, context));
    }
    return warnings;
  }
}
