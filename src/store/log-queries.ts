// Reading the log by filter.

import { type Expression, type ExpressionBuilder, type SelectQueryBuilder, type SqlBool, sql } from 'kysely';
import { type Filter, OPT_IN_KINDS } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';
import { limits } from '../protocol/limits.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Engine } from './engine.ts';
import { type Column, type Plan, planOf } from './filter-plan.ts';
import { type LogEntry, searchWords, tagTerm } from './log-entry.ts';
import type { Schema } from './schema.ts';
import { eventBytes, takeWithin } from './sizes.ts';

/** A filter, with its reader and the channels that the gate lets that reader see. */
export interface Query {
  filter: Filter;
  reader: string;
  /** Every key that the reader has signed with. */
  readerKeys: string[];
  channels: string[];
}

/** An event that has been found, and not loaded yet. */
export interface Match {
  seq: number;
  bytes: number;
}

interface Page {
  limit: number;
  upTo: number;
}

type Row = ExpressionBuilder<Schema, 'event'>;
type Events = SelectQueryBuilder<Schema, 'event', object>;

/** The largest number that PostgreSQL compares with an `integer` column. */
const MAX_INTEGER = 2 ** 31 - 1;

/** The usual size of a receipt on the wire. It is stored packed. */
const RECEIPT_BYTES = 1100;

/** A range of sequence numbers. It excludes `after` and includes `upTo`. */
interface Span {
  after: number;
  upTo: number;
}

interface QueryPlan extends Plan, Span {
  /** Refers to a column in a way that stops the planner from using its index. */
  unindexed(column: Column): Expression<unknown>;
}

function tagCondition(row: Row, name: string, values: string[], { tag, after, upTo }: QueryPlan): Expression<SqlBool> {
  const terms = values.map((value) => tagTerm(name, value));
  const tags = row.selectFrom('event_tag').select('event_tag.seq').where('term', 'in', terms);
  return name === tag
    ? row('seq', 'in', tags.where('event_tag.seq', '>', after).where('event_tag.seq', '<=', upTo))
    : row.exists(tags.whereRef('event_tag.seq', '=', 'event.seq'));
}

function filterCondition(
  row: Row,
  { filter, reader, readerKeys, channels }: Query,
  plan: QueryPlan,
): Expression<SqlBool> {
  const ref = (column: 'id' | Column): Expression<unknown> =>
    column === 'id' || plan.columns.includes(column) ? row.ref(column) : plan.unindexed(column);
  const among = (column: 'id' | Column, values: Array<string | number>): Expression<SqlBool> =>
    values.length === 0 ? row.lit(false) : row(ref(column), 'in', values);
  const { ids, authors, kinds, since, until, beforeId, thread, tags } = filter;

  const conditions = [
    // The indexes by time leave out packed rows, and are used only if the query says so too.
    kinds?.includes(Kind.receipt)
      ? row.or([row('json', 'is not', null), row('packed', 'is not', null)])
      : row.and([row('json', 'is not', null), row('packed', 'is', null)]),
    row.or([
      row.and([row('audience', 'is', null), row.or([row('channel', 'is', null), among('channel', channels)])]),
      row('audience', '=', reader),
      row.and([row('audience', 'is not', null), row('pubkey', 'in', readerKeys)]),
    ]),
    kinds ? among('kind', kinds) : row('kind', 'not in', OPT_IN_KINDS),
  ];
  if (ids) conditions.push(among('id', ids));
  if (authors) conditions.push(among('pubkey', authors));
  if (since !== undefined) conditions.push(row('created_at', '>=', since));
  if (until !== undefined) conditions.push(row('created_at', '<=', until));
  if (until !== undefined && beforeId)
    conditions.push(row.or([row('created_at', '<', until), row('id', '>', beforeId)]));
  if (thread)
    conditions.push(row('thread', '=', thread.root), row.between('depth', 1, Math.min(thread.depth, MAX_INTEGER)));
  for (const [name, values] of Object.entries(tags)) {
    if (name === 'h' || values.length === 0) {
      // A channel's id is a UUID, and PostgreSQL refuses some other strings.
      conditions.push(
        among(
          'channel',
          values.filter((value) => /^[0-9a-f-]{36}$/.test(value)),
        ),
      );
    } else {
      conditions.push(tagCondition(row, name, values, plan));
    }
  }
  return row.and(conditions);
}

export class LogQueries {
  readonly #engine: Engine;
  readonly #records: RecordReader;

  constructor(engine: Engine, records: RecordReader) {
    this.#records = records;
    this.#engine = engine;
  }

  /** The newest matching events or, with `search`, the best matches, up to sequence number `upTo`. */
  async newest(query: Query, page: Page): Promise<LogEntry[]> {
    return this.load(await this.findNewest(query, page));
  }

  /** Like `newest`, without loading them. */
  findNewest(query: Query, { limit, upTo }: Page): Promise<Match[]> {
    const { search, page = 1 } = query.filter;
    const events = this.#matching([query], 'time', { after: 0, upTo });
    const ranked = search === undefined ? events : this.#ranked(events, search);
    return this.#findWithinSizeLimit(
      ranked
        .orderBy('created_at', 'desc')
        .orderBy('id')
        .limit(limit)
        .offset((page - 1) * limit),
    );
  }

  async count(queries: Query[]): Promise<number> {
    const search = queries[0]?.filter.search;
    const matching = this.#matching(queries, 'time', { after: 0, upTo: Number.MAX_SAFE_INTEGER });
    const events = search === undefined ? matching : this.#searching(matching, searchWords(search));
    const { count } = await events.select((row) => row.fn.countAll<number>().as('count')).executeTakeFirstOrThrow();
    return count;
  }

  /** A page of the matching events in a range of sequence numbers, in order. */
  async replay(queries: Query[], page: Span & Page): Promise<LogEntry[]> {
    return this.load(await this.findInOrder(queries, page));
  }

  /** Like `replay`, without loading them. */
  findInOrder(queries: Query[], { limit, ...span }: Span & Page): Promise<Match[]> {
    return this.#findWithinSizeLimit(this.#matching(queries, 'seq', span).orderBy('seq').limit(limit));
  }

  /** In the same order, without those that have been erased since they were found. */
  async load(matches: Match[]): Promise<LogEntry[]> {
    const wanted = matches.map(({ seq }) => seq);
    const found = wanted.length === 0 ? [] : await this.#entries(this.#events().where('seq', 'in', wanted));
    const bySeq = new Map(found.flatMap((entry) => (entry.erased ? [] : [[entry.seq, entry] as const])));
    return wanted.flatMap((seq) => bySeq.get(seq) ?? []);
  }

  /** Every entry in a range, unfiltered. This is for fan-out, which checks read access itself. */
  range(after: number, upTo: number): Promise<LogEntry[]> {
    return this.#entries(this.#events().where('seq', '>', after).where('seq', '<=', upTo).orderBy('seq'));
  }

  byIds(ids: string[]): Promise<LogEntry[]> {
    return ids.length === 0 ? Promise.resolve([]) : this.#entries(this.#events().where('id', 'in', ids).orderBy('seq'));
  }

  /** The events that have these addresses now. */
  byAddresses(addresses: string[]): Promise<LogEntry[]> {
    if (addresses.length === 0) return Promise.resolve([]);
    return this.#entries(this.#events().where('address', 'in', addresses).orderBy('seq'));
  }

  #events(): Events {
    return this.#engine.reader.selectFrom('event');
  }

  #matching(queries: Query[], order: 'time' | 'seq', { after, upTo }: Span): Events {
    // PostgreSQL has statistics, and chooses well by itself.
    const unindexed = (column: Column | 'seq'): Expression<unknown> =>
      this.#engine.name === 'sqlite' ? sql`+${sql.ref(column)}` : sql.ref(column);
    const startOf = ({ filter }: Query): number => Math.max(after, filter.afterSeq ?? 0);
    const seq = order === 'seq' ? sql.ref('seq') : unindexed('seq');
    return this.#events()
      .where(seq, '>', Math.min(...queries.map(startOf)))
      .where(seq, '<=', upTo)
      .where((row) =>
        row.or(
          queries.map((query) => {
            const plan = { ...planOf(query.filter, order), after: startOf(query), upTo, unindexed };
            return row.and([filterCondition(row, query, plan), row(unindexed('seq'), '>', plan.after)]);
          }),
        ),
      );
  }

  #searching(events: Events, words: string[]): Events {
    if (words.length === 0) return events.where((row) => row.lit(false));
    const { matches } = this.#engine.search(words);
    return events.innerJoin('event_search', 'event_search.rowid', 'event.seq').where(matches) as unknown as Events;
  }

  /** Best match first. Ranking takes most of the time, so for very common words only the newest matches are ranked. */
  #ranked(events: Events, text: string): Events {
    const words = searchWords(text);
    if (words.length === 0) return this.#searching(events, words);
    const newest = this.#searching(events, words)
      .select(['seq as found', this.#engine.search(words).rank.as('score')])
      .orderBy(sql.ref('event_search.rowid'), 'desc')
      .limit(limits.rankedMatches);
    return this.#events().innerJoin(newest.as('newest'), 'found', 'seq').orderBy('score') as unknown as Events;
  }

  async #findWithinSizeLimit(events: Events): Promise<Match[]> {
    const bytes = sql<number>`coalesce(${eventBytes()}, ${sql.lit(RECEIPT_BYTES)})`;
    const sizes = await events.select(['seq', bytes.as('bytes')]).execute();
    return takeWithin(sizes, limits.historyBytes);
  }

  async #entries(events: Events): Promise<LogEntry[]> {
    return this.#records.entries(await events.selectAll('event').execute());
  }
}
