// Chooses the index for a filter. SQLite keeps no statistics, and would use the index on kind for nearly every filter,
// although two kinds make up most of a log.
import type { Filter } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';

export type Column = 'kind' | 'channel' | 'pubkey';

export interface Plan {
  /** The tag whose index drives the query. Other tags are checked for each event found. */
  tag?: string;
  /** The columns whose indexes may be used. */
  columns: Column[];
}

const COMMON_KINDS: number[] = [Kind.message, Kind.receipt];

export function planOf({ ids, thread, search, kinds, authors, tags }: Filter, order: 'time' | 'seq'): Plan {
  if (ids || thread || search !== undefined) return { columns: [] };
  // Few events name any one message or chain, but a `p` tag for one key matches a large share of the log.
  const tag = Object.keys(tags).find((name) => name !== 'h' && name !== 'p');
  if (tag) return { tag, columns: [] };
  if (kinds?.every((kind) => !COMMON_KINDS.includes(kind))) return { columns: ['kind', 'channel'] };
  if (tags.p && (order === 'seq' || !kinds)) return { tag: 'p', columns: [] };
  if (order === 'seq') return { columns: tags.h && kinds ? ['channel', 'kind'] : [] };
  // Receipts are in no index by time but that of their kind.
  if (kinds?.includes(Kind.receipt)) return { columns: ['kind'] };
  if (tags.h?.length === 1) return { columns: ['channel'] };
  return { columns: authors?.length === 1 ? ['pubkey'] : ['kind', 'channel', 'pubkey'] };
}
