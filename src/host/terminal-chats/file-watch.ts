// What a chat is warned of about a file: that another holds it, or that it has changed since this chat read it.
import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { inside } from '../../home/lease-paths.ts';
import type { LocalResults } from '../../home/socket.ts';
import { overlap } from '../../policy/file-leases.ts';
import type { ChatNews } from '../../protocol/chat-reports.ts';
import { describeFileLease } from '../../protocol/file-leases.ts';
import type { Touched } from './touched.ts';
import { NUDGE_MARK } from './words.ts';

export interface Surroundings extends Pick<ChatNews, 'name' | 'leases'> {
  root: string;
  /** The relay's time. */
  now: number;
}

/** A larger file is told apart by its size and time, since the hook is waiting. */
const LARGEST_HASHED = 2 * 1024 * 1024;
const MOST_REMEMBERED = 2000;

/** Undefined for what is no file, or cannot be read. */
async function fingerprint(path: string): Promise<string | undefined> {
  const file = await stat(path).catch(() => null);
  if (!file?.isFile()) return undefined;
  if (file.size > LARGEST_HASHED) return `${file.size}:${file.mtimeMs}`;
  const bytes = await readFile(path).catch(() => null);
  return bytes ? createHash('sha256').update(bytes).digest('hex') : undefined;
}

function heldByOthers(file: string, { name, leases, root, now }: Surroundings): string[] {
  const path = leases.length > 0 ? inside(root, file) : undefined;
  const covering = leases.filter((lease) => path !== undefined && lease.expiresAt > now && overlap(lease.path, path));
  // If it holds one too, all of them are shared.
  if (covering.some(({ holder }) => holder === name)) return [];
  return covering.map(
    (lease) =>
      `${NUDGE_MARK} ${JSON.stringify(path)} is leased: ${describeFileLease(lease, now)}. Ask before you change it.`,
  );
}

export class FileWatch {
  /** By path: what the file was when the chat last read or wrote it. */
  readonly #known = new LRUCache<string, string>({ max: MOST_REMEMBERED });
  /** By path, since calls overlap: found before an edit, for a harness that lets the model be told only after it. */
  readonly #untold = new LRUCache<string, string[]>({ max: MOST_REMEMBERED });

  /** The warnings for a call that is about to run. With `later`, `after` gives them again. */
  async before({ edits }: Touched, around: Surroundings, later: boolean): Promise<string[]> {
    const all: string[] = [];
    for (const file of edits) {
      const warnings = heldByOthers(file, around);
      const known = this.#known.get(file);
      if (known !== undefined && known !== (await fingerprint(file)))
        warnings.push(
          `${NUDGE_MARK} ${JSON.stringify(file)} has changed since you read it. Read it again, and keep that change.`,
        );
      if (later) this.#untold.set(file, warnings);
      all.push(...warnings);
    }
    return all;
  }

  /** How each file stands against what the chat last saw of it. With `notes`, that is what it is now. */
  async drift(paths: string[], notes: boolean): Promise<LocalResults['drift']> {
    const files: LocalResults['drift'] = [];
    for (const path of paths) {
      const now = await fingerprint(path);
      if (notes) this.#known.set(path, now);
      const known = this.#known.get(path);
      files.push({ path, state: known === undefined ? 'unread' : known === now ? 'unchanged' : 'changed' });
    }
    return files;
  }

  /** Notes how a call has left its files. A model reads before it edits, so that is the best time to hear of a lease. */
  async after({ edits, reads }: Touched, around: Surroundings): Promise<string[]> {
    const warnings = edits.flatMap((file) => this.#untold.get(file) ?? []);
    for (const file of edits) this.#untold.delete(file);
    for (const file of [...edits, ...reads]) {
      const [now, before] = [await fingerprint(file), this.#known.get(file)];
      this.#known.set(file, now);
      if (now !== undefined && now !== before && reads.includes(file)) warnings.push(...heldByOthers(file, around));
    }
    return warnings;
  }
}
