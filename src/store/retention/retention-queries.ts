// Finds the threads that may have something old. Each query reads one small page, so that it holds up no other.
import { sql } from 'kysely';
import type { Cutoffs } from '../../ledger/retention/setting.ts';
import type { ThreadGroup } from '../../ledger/retention/threads.ts';
import type { RecordReader } from '../damage/record-reader.ts';
import type { Db } from '../engine.ts';
import type { EventRow } from '../schema.ts';
import { compileStatement, type Statement } from '../statements.ts';
import { GroupLoader } from './group-loader.ts';

const EVENTS_PER_PAGE = 500;
const ROWS_PER_PAGE = 100;

export type Placing = Pick<EventRow, 'thread' | 'target'>;

/** `key` orders the rows. `found` is null for a row that is not of interest. */
type Page = Array<{ key: string; found: string | null }>;

/** Yields an empty list too, so that the caller can stop between any two pages. */
async function* pagesOf(read: (after: string) => Promise<Page>): AsyncGenerator<string[]> {
  for (let after = ''; ; ) {
    const rows = await read(after);
    const last = rows.at(-1);
    if (!last) return;
    after = last.key;
    yield rows.flatMap(({ found }) => found ?? []);
  }
}

/** The id of a read position or a rotation ends with that of its thread, or else of its channel. */
const threadIn = (id: string): string | undefined => /:([0-9a-f]{64})$/.exec(id)?.[1];

const threadIfBefore = (column: string, time: number) =>
  sql<string | null>`case when ${sql.ref(column)} < ${time} then event.thread end`.as('found');

export class RetentionQueries {
  readonly #db: Db;
  readonly #records: RecordReader;

  constructor(db: Db, records: RecordReader) {
    this.#db = db;
    this.#records = records;
  }

  /** Pages of threads' ids. A thread may come more than once. */
  async *candidates(before: Cutoffs, now: number): AsyncGenerator<string[]> {
    if (before.messages > 0) yield* this.#oldRoots(before.messages, now);
    if (before.files > 0) yield* pagesOf((after) => this.#withFiles(before.files, after));
    if (before.steps > 0) yield* pagesOf((after) => this.#withSteps(before.steps, after));
    if (before.patches > 0) yield* pagesOf((after) => this.#withPatches(before.patches, after));
  }

  /** The groups that these threads are in. */
  groupsOf(threads: string[]): Promise<ThreadGroup[]> {
    return new GroupLoader(this.#db, this.#records).load(threads);
  }

  /** A query for a write's `select`. Its rows are `Placing`s. */
  eventsAfter(seq: number): Statement {
    return compileStatement(this.#db.selectFrom('event').select(['thread', 'target']).where('seq', '>', seq));
  }

  /** Pages of the ids of rows that are about a deleted thread. These tables cannot be searched by thread. */
  leftovers(table: 'read_position' | 'rotation'): AsyncGenerator<string[]> {
    const page = this.#db.selectFrom(table).select('id').orderBy('id').limit(EVENTS_PER_PAGE);
    return pagesOf(async (after) => {
      const rows = await page.where('id', '>', after).execute();
      const threads = rows.flatMap(({ id }) => threadIn(id) ?? []);
      const roots = this.#db
        .selectFrom('event')
        .select('id')
        .where('id', 'in', ['', ...threads]);
      const deleted = new Set<string | undefined>(threads);
      for (const { id } of await roots.execute()) deleted.delete(id);
      return rows.map(({ id }) => ({ key: id, found: deleted.has(threadIn(id)) ? id : null }));
    });
  }

  /** Reads the log until a whole page is recent. Events from the future were stored under a wrong clock, and are passed. */
  async *#oldRoots(time: number, now: number): AsyncGenerator<string[]> {
    const log = this.#db.selectFrom('event').select(['seq', 'id', 'thread', 'stored_at']).orderBy('seq');
    for (let after = 0; ; ) {
      const rows = await log.where('seq', '>', after).limit(EVENTS_PER_PAGE).execute();
      yield rows.flatMap(({ id, thread, stored_at }) => (thread === id && stored_at < time ? id : []));
      const last = rows.at(-1);
      if (!last || rows.every(({ stored_at }) => time <= stored_at && stored_at <= now)) return;
      after = last.seq;
    }
  }

  #withFiles(time: number, after: string): Promise<Page> {
    return this.#db
      .selectFrom('message_file')
      .leftJoin('event', 'event.id', 'message_file.message')
      .select(['message_file.id as key', threadIfBefore('event.stored_at', time)])
      .where('message_file.id', '>', after)
      .orderBy('message_file.id')
      .limit(ROWS_PER_PAGE)
      .execute();
  }

  #withSteps(time: number, after: string): Promise<Page> {
    return this.#db
      .selectFrom('step_turn')
      .leftJoin('event', 'event.id', 'step_turn.message')
      .select(['step_turn.turn as key', threadIfBefore('step_turn.started_at', time)])
      .where('step_turn.turn', '>', after)
      .orderBy('step_turn.turn')
      .limit(ROWS_PER_PAGE)
      .execute();
  }

  /** A revision is no older than its task's first message. */
  #withPatches(time: number, after: string): Promise<Page> {
    return this.#db
      .selectFrom('message_file')
      .leftJoin('revision', 'revision.id', 'message_file.message')
      .leftJoin('event', 'event.id', 'revision.task')
      .select(['message_file.id as key', threadIfBefore('event.stored_at', time)])
      .where('message_file.id', '>', after)
      .orderBy('message_file.id')
      .limit(ROWS_PER_PAGE)
      .execute();
  }
}
