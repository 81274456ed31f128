// Makes a long log of a short one, in bulk SQL: each copy of a stretch has ids, numbers and times of its own.
import assert from 'node:assert/strict';
import { sql } from 'kysely';
import { Kind } from '../../src/protocol/kinds.ts';
import type { Db, Engine } from '../../src/store/engine.ts';
import { searchWords, toEntry } from '../../src/store/log-entry.ts';
import { chunks, loosely } from '../../src/store/record-sql.ts';
import { searchText } from '../../src/store/search-text.ts';
import { openEngine } from '../../src/store/store.ts';

/** Stand in the pattern for what differs between copies. */
const [MARK, SEQ, TIME] = ['~mark~', '~seq~', '~time~'];
const COPIES_AT_ONCE = 50;
const SECONDS_A_COPY = 3600;

const markOf = (copy: number): string => copy.toString(16).padStart(4, '0');
const marked = (id: string, mark: string): string => id.slice(0, 4) + mark + id.slice(4, -4);

/** What the id of an event or a delivery is in a copy, the oldest of which is number 1. */
export const idInCopy = (id: string, copy: number): string => marked(id, markOf(copy));

const run = (db: Db, statement: string): Promise<unknown> => sql.raw(statement).execute(db);

type Row = Record<string, unknown>;

/** The rows that the events after a sequence number have in each table, with a mark in every id. */
async function readPattern(db: Db, engine: Engine, after: number): Promise<Record<string, Row[]>> {
  const events = await db.selectFrom('event').selectAll().where('seq', '>', after).execute();
  const deliveries = await db.selectFrom('delivery').selectAll().where('seq', '>', after).execute();
  const tags = await db.selectFrom('event_tag').selectAll().where('seq', '>', after).execute();
  assert.ok(
    deliveries.every(({ open_to }) => open_to === null),
    'A delivery is still open.',
  );
  const ids = new Set([...events, ...deliveries].map(({ id }) => id));
  const blank = (text: string): string =>
    text
      .replace(/[0-9a-f]{64}/g, (id) => (ids.has(id) ? marked(id, MARK) : id))
      .replace(/(?<="seq":)\d+/, SEQ)
      .replace(/(?<="created_at":)\d+/, TIME);
  const blanked = (row: object): Row =>
    Object.fromEntries(Object.entries(row).map(([name, it]) => [name, typeof it === 'string' ? blank(it) : it]));
  return {
    event: events.map((row) => blanked({ ...row, write_key: row.write_key && marked(row.write_key, MARK) })),
    event_tag: tags.map(blanked),
    delivery: deliveries.map(blanked),
    event_search: events
      .filter(({ kind }) => kind === Kind.message)
      .map((row) => ({ rowid: row.seq, words: engine.searchable(searchWords(searchText(toEntry(row).event))) })),
  };
}

/** The SQL for one column of a copy. */
function copied(column: string, pattern: Row[]): string {
  if (column === 'seq' || column === 'rowid') return `pattern.${column} + shift`;
  if (column === 'created_at') return 'created_at - age';
  if (column === 'stored_at') return 'stored_at - 1000 * age';
  const fillings = { [MARK]: 'mark', [SEQ]: 'cast(seq + shift as text)', [TIME]: 'cast(created_at - age as text)' };
  return Object.entries(fillings)
    .filter(([blank]) => pattern.some((row) => String(row[column]).includes(blank)))
    .reduce((text, [blank, filling]) => `replace(${text}, '${blank}', ${filling})`, column);
}

async function copyInto(db: Db, table: string, pattern: Row[], copies: number): Promise<void> {
  const columns = Object.keys(pattern[0] ?? {});
  const names = columns.map((column) => `${column} as ${column}`);
  await run(db, `create temp table pattern as select ${names} from ${table} limit 0`);
  for (const rows of chunks(pattern)) await loosely(db).insertInto('pattern').values(rows).execute();
  const insert = `insert into ${table} (${columns}) select ${columns.map((column) => copied(column, pattern))}`;
  const order = `order by copy, pattern.${columns.includes('seq') ? 'seq' : 'rowid'}`;
  for (let done = 0; done < copies; done += COPIES_AT_ONCE) {
    const some = `copy > ${done} and copy <= ${done + COPIES_AT_ONCE}`;
    await run(db, `${insert} from copies cross join pattern where ${some} ${order}`);
  }
  await run(db, 'drop table pattern');
}

const INDEXES = {
  sqlite: `select name, sql from sqlite_schema where type = 'index' and sql is not null`,
  postgres: `select indexname as name, indexdef as sql from pg_indexes
    where schemaname = current_schema and indexdef not like 'CREATE UNIQUE%'`,
};

/** Building an index at the end takes a fraction of the time that keeping it would. */
async function withoutIndexes(db: Db, engine: Engine, work: () => Promise<void>): Promise<void> {
  const { rows } = await sql.raw<{ name: string; sql: string }>(INDEXES[engine.name]).execute(db);
  for (const { name } of rows) await run(db, `drop index ${name}`);
  await work();
  for (const index of rows) await run(db, index.sql);
}

/**
 * Repeats all that follows sequence number `after` until the log has at least `events`, and says how often. The relay
 * must be stopped, and that stretch's deliveries closed. The copies' signatures do not fit them.
 */
export async function multiply(
  database: string,
  { after, events }: { after: number; events: number },
): Promise<number> {
  const engine = await openEngine({ database, onError: console.error });
  const { writer } = engine;
  const { seq: head } = await writer.selectFrom('log_head').select('seq').executeTakeFirstOrThrow();
  const copies = Math.ceil((events - head) / (head - after));
  const rows = Array.from({ length: copies }, (_, before) => before + 1).map((copy) => ({
    copy,
    mark: markOf(copy),
    shift: copy * (head - after),
    age: (copies + 1 - copy) * SECONDS_A_COPY,
  }));

  if (engine.name === 'sqlite') await run(writer, 'pragma cache_size = -500000');
  await writer.transaction().execute(async (db) => {
    await run(db, 'create temp table copies (copy integer, mark text, shift bigint, age bigint)');
    for (const some of chunks(rows)) await loosely(db).insertInto('copies').values(some).execute();
    const patterns = Object.entries(await readPattern(db, engine, after));
    await withoutIndexes(db, engine, async () => {
      for (const [table, pattern] of patterns) await copyInto(db, table, pattern, copies);
    });
    await run(db, `update log_head set seq = seq + ${copies * (head - after)}`);
  });
  // As autovacuum would have, long before a log is this long.
  if (engine.name === 'postgres') await run(writer, 'vacuum analyze');
  await engine.close();
  return copies;
}
