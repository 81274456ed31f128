// Reading conversations.
import { type SelectQueryBuilder, sql } from 'kysely';
import { Kind } from '../protocol/kinds.ts';
import { limits } from '../protocol/limits.ts';
import { idStartsWith, unindexed } from './conditions.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import type { LogEntry } from './log-entry.ts';
import type { EventRow, Schema } from './schema.ts';
import { eventBytes, takeWithin } from './sizes.ts';

type Place = { channel: string } | { thread: string };

/** A message and its latest edit, if it has one. */
export interface MessageWithEdit {
  entry: LogEntry;
  edit: LogEntry | undefined;
}

export class MessageQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#records = records;
    this.#db = db;
  }

  /** The newest messages of a channel or a thread up to `upTo`, oldest first, with their edits up to `editsUpTo`. */
  async newest(place: Place, limit: number, upTo: number, editsUpTo?: number): Promise<MessageWithEdit[]> {
    const rows = await this.#newest(place, limit, upTo).selectAll().execute();
    return this.withEdits(this.#readable(rows.reverse()), editsUpTo);
  }

  /**
   * Like `newest`, but only as many as fit in one response. Sizes are read first, so that the rest are never loaded.
   */
  async page(place: Place, limit: number, upTo: number): Promise<{ messages: MessageWithEdit[]; more: boolean }> {
    const edited = sql<number | null>`(select ${eventBytes('edit')} from event as edit
      where edit.target = event.id and edit.kind = ${Kind.edit} and edit.json is not null order by edit.seq desc limit 1)`;
    const sizes = await this.#newest(place, limit + 1, upTo)
      .select(sql<number>`${eventBytes()} + coalesce(${edited}, 0)`.as('bytes'))
      .execute();
    const fitting = takeWithin(sizes.slice(0, limit), limits.historyBytes);
    return { messages: await this.newest(place, fitting.length, upTo), more: sizes.length > fitting.length };
  }

  /** A message and, if it is a long answer, its later parts. Empty if the message is deleted. */
  async withAllParts(id: string, editsUpTo = Number.MAX_SAFE_INTEGER): Promise<MessageWithEdit[]> {
    // A deletion erases edits too. Between two statements it would leave the text from before the first edit.
    const rows = await this.#db
      .selectFrom('event')
      .selectAll()
      .where((row) =>
        row.or([
          row.and({ id, kind: Kind.message }),
          row.and({ target: id, kind: Kind.message }),
          row('seq', '=', this.#latestEdits([id], editsUpTo)),
        ]),
      )
      .where('json', 'is not', null)
      .orderBy('seq')
      .execute();
    const [entry, ...rest] = this.#readable(rows);
    // Without a damaged part or edit, the rest would say something else.
    if (entry?.event.id !== id || rest.length < rows.length - 1) return [];
    const edit = rest.find(({ event }) => event.kind === Kind.edit);
    const laterParts = rest.filter((it) => it !== edit);
    return [{ entry, edit }, ...(await this.withEdits(laterParts, editsUpTo))];
  }

  async withEdits(entries: LogEntry[], upTo = Number.MAX_SAFE_INTEGER): Promise<MessageWithEdit[]> {
    if (entries.length === 0) return [];
    const ids = entries.map(({ event }) => event.id);
    const latest = this.#latestEdits(ids, upTo);
    const rows = await this.#db.selectFrom('event').selectAll().where('seq', 'in', latest).execute();
    const edits = new Map(this.#readable(rows).map((edit) => [edit.target, edit]));
    return entries.map((entry) => ({ entry, edit: edits.get(entry.event.id) }));
  }

  /** The receipts of these messages' deliveries, in order. */
  async receipts(messages: string[]): Promise<LogEntry[]> {
    if (messages.length === 0) return [];
    const query = this.#db
      .selectFrom('event')
      .selectAll()
      .where('target', 'in', messages)
      .where('kind', '=', Kind.receipt);
    return this.#readable(await query.orderBy('seq').execute());
  }

  /** The first 10 messages, in these channels or in any, whose ids begin with a prefix of hex digits. */
  async idsLike(prefix: string, channels?: string[]): Promise<Pick<EventRow, 'id' | 'channel'>[]> {
    if (channels?.length === 0) return [];
    const anywhere = this.#db
      .selectFrom('event')
      .select(['id', 'channel'])
      .where(idStartsWith('id', prefix))
      .where((row) => row(row('kind', '+', 0), '=', Kind.message));
    const query = channels ? anywhere.where(unindexed('channel'), 'in', channels) : anywhere;
    return query.orderBy('id').limit(10).execute();
  }

  #readable(rows: EventRow[]): LogEntry[] {
    return this.#records.entries(rows).filter(({ erased }) => !erased);
  }

  #latestEdits(messages: string[], upTo: number): SelectQueryBuilder<Schema, 'event', { seq: number }> {
    return this.#db
      .selectFrom('event')
      .select((row) => row.fn.max('seq').as('seq'))
      .where('target', 'in', messages)
      .where('kind', '=', Kind.edit)
      .where('json', 'is not', null)
      .where('seq', '<=', upTo)
      .groupBy('target');
  }

  #newest(place: Place, limit: number, upTo: number): SelectQueryBuilder<Schema, 'event', object> {
    return this.#db
      .selectFrom('event')
      .where((row) =>
        row.and('thread' in place ? { thread: place.thread } : { channel: place.channel, kind: Kind.message }),
      )
      .where('json', 'is not', null)
      .where('seq', '<=', upTo)
      .orderBy('seq', 'desc')
      .limit(limit);
  }
}
