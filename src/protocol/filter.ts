import { z } from 'zod';
import { hex64, type NostrEvent } from './event.ts';
import { Kind } from './kinds.ts';
import { limits } from './limits.ts';

const list = <Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).max(limits.filterValues).optional();
const nonNegative = z.int().nonnegative().optional();

const fields = z.looseObject({
  ids: list(hex64),
  authors: list(hex64),
  kinds: list(z.int().min(0).max(65535)),
  since: nonNegative,
  until: nonNegative,
  limit: nonNegative,
  search: z.string().max(1000).optional(),
  before_id: hex64.optional(),
  after_seq: nonNegative,
  page: z.int().min(1).max(1_000_000).optional(),
  depth_limit: nonNegative,
  top_level: z.literal(false, 'is not supported; ask for the channel with #h').optional(),
  feed_types: z.never('is not supported; ask for mentions with #p, or call the inbox operation').optional(),
});

/** A filter as clients write it: NIP-01's, with `search` (NIP-50), Buzz's additions and Wilco's `after_seq`. */
export type WireFilter = z.input<typeof fields>;

export interface Filter {
  ids?: string[];
  authors?: string[];
  kinds?: number[];
  since?: number;
  until?: number;
  limit?: number;
  search?: string;
  /** With `until`: of the events in that exact second, only those that sort after this id. */
  beforeId?: string;
  afterSeq?: number;
  /** The page number, counted from 1. Each page has `limit` events. */
  page?: number;
  /** Replaces `#e`: the replies below this root, down to this depth. */
  thread?: { root: string; depth: number };
  /** By tag name, without the `#`. */
  tags: Record<string, string[]>;
}

const tagLists = z.record(
  z.string().regex(/^#[a-zA-Z]$/, 'only one-letter tags can be filtered on'),
  z.array(z.string()).max(limits.filterValues),
);

export const filterSchema = fields.transform((wire, context): Filter => {
  const { ids, authors, kinds, since, until, limit, search, before_id: beforeId, after_seq: afterSeq } = wire;
  const lists = tagLists.safeParse(Object.fromEntries(Object.entries(wire).filter(([key]) => key.startsWith('#'))));
  for (const { message, path } of lists.error?.issues ?? []) context.addIssue({ code: 'custom', message, path });
  const tags = Object.fromEntries(Object.entries(lists.data ?? {}).map(([key, values]) => [key.slice(1), values]));
  const filter = { ids, authors, kinds, since, until, limit, search, beforeId, afterSeq, page: wire.page, tags };
  if (wire.depth_limit === undefined) return filter;

  const { e, ...others } = tags;
  const [root] = z.tuple([hex64]).safeParse(e).data ?? [];
  if (root) return { ...filter, tags: others, thread: { root, depth: wire.depth_limit } };
  context.addIssue({ code: 'custom', message: 'needs one event id in #e', path: ['depth_limit'] });
  return z.NEVER;
});

/** Wilco's own kinds would confuse other clients, so a filter matches them only if it names them. */
export const OPT_IN_KINDS: readonly number[] = [
  Kind.receipt,
  Kind.command,
  Kind.workHint,
  Kind.readHint,
  Kind.statusHint,
  Kind.activity,
  Kind.stepsHint,
];

/** An event with the two fields that determine who may read it. */
export interface ScopedEvent {
  event: NostrEvent;
  /** The channel that the event belongs to. `#h` matches this, so a reaction is found by its target's channel. */
  channel: string | null;
  /** If set, only this key and the author may read the event. */
  audience: string | null;
}

/** Every event is matched against every subscription, so the sets built from both are cached. */
function memoize<Source extends object, Result>(compute: (source: Source) => Result): (source: Source) => Result {
  const cache = new WeakMap<Source, Result>();
  return (source) => cache.get(source) ?? (cache.set(source, compute(source)).get(source) as Result);
}

const setOf = memoize((values: Array<string | number>) => new Set(values));

/** Most lists are short, and scanning them is faster than looking up their cached set. */
const includes = (values: string[], value: string): boolean =>
  values.length > 4 ? setOf(values).has(value) : values.includes(value);

/** The tags that a filter can match. A workflow names its author in a `p` tag, which must not count as a mention. */
export const findableTags = ({ kind, tags }: NostrEvent): NostrEvent['tags'] =>
  kind === Kind.message || kind === Kind.reaction ? tags.filter((tag) => tag[0] !== 'p' || tag[3] !== 'owner') : tags;

const tagsOf = memoize((event: NostrEvent) => {
  const byName = new Map<string, Set<string | number>>();
  for (const [name = '', value] of findableTags(event))
    if (value !== undefined) byName.set(name, (byName.get(name) ?? new Set()).add(value));
  return byName;
});

function overlap<Value>(a: ReadonlySet<Value>, b: ReadonlySet<Value> = new Set()): boolean {
  const [few, many] = a.size < b.size ? [a, b] : [b, a];
  for (const value of few) if (many.has(value)) return true;
  return false;
}

/** Whether a filter matches an event. The store applies `search`, `limit`, `afterSeq`, `page` and `thread`. */
export function matchesFilter(filter: Filter, scoped: ScopedEvent): boolean {
  const { event } = scoped;
  if (filter.kinds ? !filter.kinds.includes(event.kind) : OPT_IN_KINDS.includes(event.kind)) return false;
  if (filter.ids && !includes(filter.ids, event.id)) return false;
  if (filter.authors && !includes(filter.authors, event.pubkey)) return false;
  if (filter.since !== undefined && event.created_at < filter.since) return false;
  if (filter.until !== undefined && event.created_at > filter.until) return false;
  if (filter.beforeId && event.created_at === filter.until && event.id <= filter.beforeId) return false;
  for (const name in filter.tags) {
    const wanted = filter.tags[name] ?? [];
    const found =
      name === 'h'
        ? scoped.channel !== null && includes(wanted, scoped.channel)
        : overlap(setOf(wanted), tagsOf(event).get(name));
    if (!found) return false;
  }
  return true;
}
