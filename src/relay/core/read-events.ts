// Answers Nostr filters. Every stored event that a client reads passes the read gate here.
import { z } from 'zod';
import {
  checkFilterChannels,
  checkFilterKinds,
  filterCoversChannel,
  mayRead,
  mayReadChannel,
  readableChannels,
} from '../../policy/read.ts';
import { firstIssue, Refusal } from '../../protocol/errors.ts';
import { type Filter, filterSchema, type ScopedEvent } from '../../protocol/filter.ts';
import { limits } from '../../protocol/limits.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Match, Query } from '../../store/log-queries.ts';
import { takeWithin, totalBytes } from '../../store/sizes.ts';
import type { Queries } from './gated-store.ts';
import type { RelayNode } from './node.ts';

export type Route = 'socket' | '/query' | '/count';

const filtersSchema = z.array(filterSchema);

export const countFilterValues = (filters: Filter[]): number =>
  filters
    .flatMap(({ ids = [], authors = [], kinds = [], tags }) => [ids, authors, kinds, ...Object.values(tags)])
    .reduce((sum, { length }) => sum + length, 0);

/** Parses filters, and refuses those that are invalid on every route. */
function parseFilters(raw: unknown): Filter[] {
  if (!Array.isArray(raw) || raw.length < 1 || raw.length > limits.filters)
    throw new Refusal('invalid', `give 1 to ${limits.filters} filters`);
  const parsed = filtersSchema.safeParse(raw);
  if (!parsed.success) throw new Refusal('invalid', `filter ${firstIssue(parsed.error)}`);

  const filters = parsed.data;
  const isMixed = (has: (filter: Filter) => boolean): boolean => filters.some(has) && !filters.every(has);
  if (isMixed(({ search }) => search !== undefined))
    throw new Refusal('error', 'mixed search and non-search filters not supported');
  if (
    isMixed(({ afterSeq }) => afterSeq !== undefined) ||
    filters.some((it) => it.search !== undefined && it.afterSeq !== undefined)
  ) {
    throw new Refusal('invalid', 'after_seq goes on every filter of a request or on none, and not with search');
  }
  if (countFilterValues(filters) > limits.requestValues)
    throw new Refusal('invalid', `the filters of a request have at most ${limits.requestValues} values in all`);
  return filters;
}

/** Parses a client's filters, and refuses those that it may not use. Over HTTP, an unreadable channel is skipped. */
export function checkFilters(node: RelayNode, reader: string, raw: unknown, route: Route): Filter[] {
  node.rates.take('read', reader);
  const filters = parseFilters(raw);
  for (const filter of filters) {
    if (filter.thread && route === 'socket') throw new Refusal('invalid', 'depth_limit works only over HTTP');
    if (filter.page !== undefined && (route !== '/query' || filter.afterSeq !== undefined))
      throw new Refusal('invalid', 'page works only in POST /query, and not with after_seq');
    const refusal =
      (route === 'socket' ? checkFilterChannels(node.store.directory, reader, filter) : null) ??
      checkFilterKinds(node.store.directory, reader, filter);
    if (refusal) throw refusal;
  }
  return filters;
}

export const logFor = ({ store }: RelayNode, reader: string): Queries['log'] =>
  store.query(reader, { type: 'readEvents' }).log;

export function buildQuery(node: RelayNode, reader: string, filter: Filter): Query {
  const { directory } = node.store;
  const named = filter.tags.h?.flatMap((id) => (mayReadChannel(directory, reader, id) && directory.channel(id)) || []);
  const channels = (named ?? readableChannels(directory, reader)).filter((channel) =>
    filterCoversChannel(directory, filter, channel, reader),
  );
  return { filter, reader, readerKeys: directory.keysOf(reader).all, channels: channels.map(({ id }) => id) };
}

/** Checks the gate again after a query, because the reader may have lost access while it ran. */
export const filterReadable = <Item extends ScopedEvent>(node: RelayNode, reader: string, items: Item[]): Item[] =>
  items.filter((item) => mayRead(node.store.directory, reader, item));

const limitOf = ({ limit = limits.eventsPerFilter }: Filter): number => Math.min(limit, limits.eventsPerFilter);

/** Each filter's newest events, or for a search its best matches, without duplicates. They share `maxBytes`. */
export async function findNewest(
  node: RelayNode,
  reader: string,
  filters: Filter[],
  upTo: number,
  maxBytes = Number.POSITIVE_INFINITY,
): Promise<Match[]> {
  const found = new Map<number, Match>();
  for (const [index, filter] of filters.entries()) {
    const matches = await logFor(node, reader).findNewest(buildQuery(node, reader, filter), {
      limit: limitOf(filter),
      upTo,
    });
    const share = (maxBytes - totalBytes([...found.values()])) / (filters.length - index);
    for (const match of takeWithin(
      matches.filter(({ seq }) => !found.has(seq)),
      share,
    ))
      found.set(match.seq, match);
  }
  return [...found.values()];
}

/** Loads what `findNewest` finds, for one reply. */
export async function newestEvents(
  node: RelayNode,
  reader: string,
  filters: Filter[],
  upTo: number,
): Promise<LogEntry[]> {
  const matches = await findNewest(node, reader, filters, upTo, limits.historyBytes);
  return filterReadable(node, reader, await logFor(node, reader).load(matches));
}

/** The first events after the filters' sequence numbers, oldest first, as many as the smallest `limit` allows. */
export async function eventsAfter(
  node: RelayNode,
  reader: string,
  filters: Filter[],
  upTo: number,
): Promise<LogEntry[]> {
  const limit = Math.min(...filters.map(limitOf));
  const queries = filters.map((filter) => buildQuery(node, reader, filter));
  return filterReadable(node, reader, await logFor(node, reader).replay(queries, { after: 0, upTo, limit }));
}

export async function countEvents(node: RelayNode, reader: string, filters: Filter[]): Promise<number> {
  if (!node.store.directory.member(reader)) return 0;
  const queries = filters.map((filter) => buildQuery(node, reader, filter));
  if (new Set(filters.map(({ search }) => search)).size > 1) throw new Refusal('invalid', 'count one search at a time');
  return logFor(node, reader).count(queries);
}
