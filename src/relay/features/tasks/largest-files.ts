// The few files that stand for a revision on its card.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { StoredDiff } from '../../../ledger/tasks.ts';
import { type ChangedFile, changedFileSchema } from '../../../protocol/diffs.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { jsonOf } from '../../../protocol/event.ts';
import type { Queries } from '../../core/gated-store.ts';
import { readBytes } from './stored-files.ts';

const MAX_FILES = 4;
/** About a thousand files. A few names say little about more, and reading them would slow every page. */
const MAX_LIST_BYTES = 200_000;

const fileListSchema = jsonOf(z.array(changedFileSchema));
const cache = new LRUCache<string, ChangedFile[]>({ max: 1000 });

/** Those with the most changed lines. None if the list is long or no longer stored. */
export async function loadLargestFiles(queries: Queries, { file, listBytes }: StoredDiff): Promise<ChangedFile[]> {
  const key = `${file}:${listBytes}`;
  const known = listBytes > MAX_LIST_BYTES ? [] : cache.get(key);
  if (known) return known;
  const list = await readBytes(queries, file, 0, listBytes).catch((error) => {
    if (error instanceof WilcoError && error.code === 'not_found') return '';
    throw error;
  });
  const files = fileListSchema.safeParse(list.toString()).data ?? [];
  const largest = files.sort((a, b) => b.added + b.removed - a.added - a.removed).slice(0, MAX_FILES);
  cache.set(key, largest);
  return largest;
}
