// Queries for the conversation view. Each uses an index, so none gets slower as a channel grows.
import { type SelectQueryBuilder, sql } from 'kysely';
import type { NostrEvent } from '../protocol/event.ts';
import { Kind } from '../protocol/kinds.ts';
import { unindexed } from './conditions.ts';
import type { Db } from './engine.ts';
import { type LogEntry, toEntry } from './log-entry.ts';
import { chunks } from './record-sql.ts';
import type { EventRow, Schema } from './schema.ts';
import { eventBytes } from './sizes.ts';
import { compileStatement, type Statement } from './statements.ts';

/** The exact condition of the index `event_top_level`. The engines use that index only if the query repeats it. */
const TOP_LEVEL = sql<boolean>`thread = id and target is null`;
/** A deleted root is still shown while it has a reply from a member. */
const SHOWN = sql<boolean>`(json is not null or (depth = 0 and exists (
  select 1 from event reply where reply.thread = event.id and reply.target is null and reply.json is not null
    and reply.pubkey <> (select workspace from log_head))))`;
export const CHANGING_KINDS: readonly number[] = [
  Kind.message,
  Kind.edit,
  Kind.reaction,
  Kind.deletion,
  Kind.moderatorDeletion,
];

type Events = SelectQueryBuilder<Schema, 'event', object>;

export interface PostLocation {
  channel: string;
  thread?: string;
}

/** One author's replies in one thread. */
export interface Replies {
  thread: string;
  pubkey: string;
  count: number;
  lastSeq: number;
  lastAt: number;
}

/** An event without its content. */
export type Outline = Pick<EventRow, 'id' | 'seq' | 'thread' | 'target'>;
const OUTLINE = ['id', 'seq', 'thread', 'target'] as const;

const entriesOf = async (query: Events): Promise<LogEntry[]> => (await query.selectAll().execute()).map(toEntry);

async function inChunks<Row>(ids: string[], select: (ids: string[]) => Promise<Row[]>): Promise<Row[]> {
  return (await Promise.all(Array.from(chunks(ids), select))).flat();
}

export class PostQueries {
  readonly #events: Events;

  constructor(db: Db) {
    this.#events = db.selectFrom('event');
  }

  /** The last `limit` posts up to a sequence number, newest first. */
  upTo(place: PostLocation, seq: number, limit: number): Promise<Outline[]> {
    return this.#in(place).select(OUTLINE).where('seq', '<=', seq).orderBy('seq', 'desc').limit(limit).execute();
  }

  /** The first `limit` posts after a sequence number. */
  after(place: PostLocation, seq: number, limit: number): Promise<Outline[]> {
    return this.#in(place).select(OUTLINE).where('seq', '>', seq).orderBy('seq').limit(limit).execute();
  }

  outlines(ids: string[]): Promise<Outline[]> {
    return inChunks(ids, (some) => this.#events.select(OUTLINE).where('id', 'in', some).execute());
  }

  /** The bytes of each of these messages, with its later parts, its reactions and its largest edit. */
  async sizes(ids: string[]): Promise<Map<string, number>> {
    const length = sql<number>`coalesce(${eventBytes()}, 0)`;
    const bytes = sql<number>`case when kind = ${sql.lit(Kind.edit)} then max(${length}) else sum(${length}) end`;
    const own = this.#events.select(['id', length.as('bytes')]);
    const added = this.#events
      .select([sql<string>`target`.as('id'), bytes.as('bytes')])
      .where('kind', 'in', [Kind.message, Kind.edit, Kind.reaction])
      .groupBy(['target', 'kind']);
    const found = await Promise.all([
      inChunks(ids, (some) => own.where('id', 'in', some).execute()),
      inChunks(ids, (some) => added.where('target', 'in', some).execute()),
    ]);
    const sizes = new Map<string, number>();
    for (const { id, bytes } of found.flat()) sizes.set(id, (sizes.get(id) ?? 0) + Number(bytes));
    return sizes;
  }

  /** Includes deleted events. */
  byIds(ids: string[]): Promise<LogEntry[]> {
    return inChunks(ids, (some) => entriesOf(this.#events.where('id', 'in', some)));
  }

  /** The messages among `ids` that would be shown on a page. */
  shown(ids: string[]): Promise<LogEntry[]> {
    return inChunks(ids, (some) => entriesOf(this.#events.where('id', 'in', some).where(SHOWN).orderBy('seq')));
  }

  /** The events of one kind that refer to these messages, in order: their reactions, or their later parts. */
  about(ids: string[], kind: number): Promise<LogEntry[]> {
    const live = this.#events.where('kind', '=', kind).where('json', 'is not', null).orderBy('seq');
    return inChunks(ids, (some) => entriesOf(live.where('target', 'in', some)));
  }

  /** For a write: finds a row if one key has signed at least `count` events of a kind about a message, deleted or not. */
  nthAbout(target: string, { kind, pubkey }: Pick<NostrEvent, 'kind' | 'pubkey'>, count: number): Statement {
    const own = this.#events.select('seq').where('target', '=', target).where('kind', '=', kind);
    return compileStatement(
      own
        .where(unindexed('pubkey'), '=', pubkey)
        .limit(1)
        .offset(count - 1),
    );
  }

  replies(threads: string[]): Promise<Replies[]> {
    const perAuthor = this.#events
      .select((row) => [
        row.ref('thread').$notNull().as('thread'),
        'pubkey',
        row.fn.countAll<number>().as('count'),
        row.fn.max('seq').as('lastSeq'),
        row.fn.max('stored_at').as('lastAt'),
      ])
      .where(sql<boolean>`depth > 0 and target is null and json is not null`)
      .groupBy(['thread', 'pubkey']);
    return inChunks(threads, (some) => perAuthor.where('thread', 'in', some).execute());
  }

  repliesBy(pubkey: string, threads: string[]): Promise<LogEntry[]> {
    const own = this.#events.where(sql<boolean>`depth > 0 and json is not null and ${unindexed('pubkey')} = ${pubkey}`);
    return inChunks(threads, (some) => entriesOf(own.where('thread', 'in', some)));
  }

  /** The first events in a range of the log that add or change a channel's posts. */
  changes(channel: string, after: number, upTo: number, limit: number): Promise<Outline[]> {
    return this.#events
      .select(OUTLINE)
      .where('channel', '=', channel)
      .where('kind', 'in', CHANGING_KINDS)
      .where('seq', '>', after)
      .where('seq', '<=', upTo)
      .orderBy('seq')
      .limit(limit)
      .execute();
  }

  /** The channel and thread of each of an author's newest events. */
  recentBy(keys: string[], limit: number): Promise<Pick<EventRow, 'channel' | 'thread' | 'seq'>[]> {
    const own = this.#events
      .select(['channel', 'thread', 'seq'])
      .where('pubkey', 'in', keys)
      .where('packed', 'is', null);
    return own.orderBy('created_at', 'desc').limit(limit).execute();
  }

  #in({ channel, thread }: PostLocation): Events {
    return thread === undefined
      ? this.#events.where('channel', '=', channel).where(TOP_LEVEL).where(SHOWN)
      : this.#events.where('thread', '=', thread).where(sql<boolean>`target is null`).where(SHOWN);
  }
}
