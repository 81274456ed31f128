// Grows a log by copying a range of it with bulk SQL. Each copy gets its own ids, sequence numbers and times.
import assert from 'node:assert/strict';
import { sql } from 'kysely';
import { Kind } from '../../src/protocol/kinds.ts';
import type { Db, Engine } from '../../src/store/engine.ts';
import { searchWords, toEntry } from '../../src/store/log-entry.ts';
import { chunks, untyped } from '../../src/store/record-sql.ts';
import { searchText } from '../../src/store/search-text.ts';
import { openEngine } from '../../src/store/store.ts';

/** Placeholders in the pattern rows for the values that differ between copies. */
const [MARK, SEQ, TIME] = ['~mark~', '~seq~', '~time~'];
const COPIES_PER_BATCH = 50;
const SECONDS_PER_COPY = 3600;

const markOf = (copy: number): string => copy.toString(16).padStart(4, '0');
const insertMark = (id: string, mark: string): string => id.slice(0, 4) + mark + id.slice(4, -4);

/** The id that an event or a delivery has in a copy. The oldest copy is number 1. */
export const idInCopy = (id: string, copy: number): string => insertMark(id, markOf(copy));

const runSql = (db: Db, statement: string): Promise<unknown> => sql.raw(statement).execute(db);

type Row = Record<string, unknown>;

/** Reads each table's rows for the events after a sequence number, and puts a placeholder in every id. */
async function readPattern(db: Db, engine: Engine, after: number): Promise<Record<string, Row[]>> {
  const events = await db.selectFrom('event').selectAll().where('seq', '>', after).execute();
  const deliveries = await db.selectFrom('delivery').selectAll().where('seq', '>', after).execute();
  const tags = await db.selectFrom('event_tag').selectAll().where('seq', '>', after).execute();
  assert.ok(
    deliveries.every(({ open_to }) => open_to === null),
    'A delivery is still open.',
  );
  const ids = new Set([...events, ...deliveries].map(({ id }) => id));
  const addPlaceholders = (text: string): string =>
    text
      .replace(/[0-9a-f]{64}/g, (id) => (ids.has(id) ? insertMark(id, MARK) : id))
      .replace(/(?<="seq":)\d+/, SEQ)
      .replace(/(?<="created_at":)\d+/, TIME);
  const toPatternRow = (row: object): Row =>
    Object.fromEntries(
      Object.entries(row).map(([name, it]) => [name, typeof it === 'string' ? addPlaceholders(it) : it]),
    );
  return {
    event: events.map((row) => toPatternRow({ ...row, write_key: row.write_key && insertMark(row.write_key, MARK) })),
    event_tag: tags.map(toPatternRow),
    delivery: deliveries.map(toPatternRow),
    event_search: events
      .filter(({ kind }) => kind === Kind.message)
      .map((row) => ({ rowid: row.seq, words: engine.searchable(searchWords(searchText(toEntry(row).event))) })),
  };
}

/** The SQL for one column of a copy. */
function columnSql(column: string, pattern: Row[]): string {
  if (column === 'seq' || column === 'rowid') return `pattern.${column} + shift`;
  if (column === 'created_at') return 'created_at - age';
  if (column === 'stored_at') return 'stored_at - 1000 * age';
  const replacements = { [MARK]: 'mark', [SEQ]: 'cast(seq + shift as text)', [TIME]: 'cast(created_at - age as text)' };
  return Object.entries(replacements)
    .filter(([placeholder]) => pattern.some((row) => String(row[column]).includes(placeholder)))
    .reduce((text, [placeholder, value]) => `replace(${text}, '${placeholder}', ${value})`, column);
}

async function copyInto(db: Db, table: string, pattern: Row[], copies: number): Promise<void> {
  const columns = Object.keys(pattern[0] ?? {});
  const names = columns.map((column) => `${column} as ${column}`);
  await runSql(db, `create temp table pattern as select ${names} from ${table} limit 0`);
  for (const rows of chunks(pattern)) await untyped(db).insertInto('pattern').values(rows).execute();
  const insert = `insert into ${table} (${columns}) select ${columns.map((column) => columnSql(column, pattern))}`;
  const order = `order by copy, pattern.${columns.includes('seq') ? 'seq' : 'rowid'}`;
  for (let done = 0; done < copies; done += COPIES_PER_BATCH) {
    const batch = `copy > ${done} and copy <= ${done + COPIES_PER_BATCH}`;
    await runSql(db, `${insert} from copies cross join pattern where ${batch} ${order}`);
  }
  await runSql(db, 'drop table pattern');
}

const INDEXES = {
  sqlite: `select name, sql from sqlite_schema where type = 'index' and sql is not null`,
  postgres: `select indexname as name, indexdef as sql from pg_indexes
    where schemaname = current_schema and indexdef not like 'CREATE UNIQUE%'`,
};

/** Rebuilding an index at the end is much faster than updating it on every insert. */
async function withoutIndexes(db: Db, engine: Engine, work: () => Promise<void>): Promise<void> {
  const { rows } = await sql.raw<{ name: string; sql: string }>(INDEXES[engine.name]).execute(db);
  for (const { name } of rows) await runSql(db, `drop index ${name}`);
  await work();
  for (const index of rows) await runSql(db, index.sql);
}

/**
 * Copies everything after sequence number `after` until the log has at least `events` events. Returns the number of
 * copies. The relay must be stopped, and the copied deliveries closed. The copies' signatures are not valid.
 */
export async function growLog(database: string, { after, events }: { after: number; events: number }): Promise<number> {
  const engine = await openEngine({ database, onError: console.error });
  const { writer } = engine;
  const { seq: head } = await writer.selectFrom('log_head').select('seq').executeTakeFirstOrThrow();
  const copies = Math.ceil((events - head) / (head - after));
  const rows = Array.from({ length: copies }, (_, before) => before + 1).map((copy) => ({
    copy,
    mark: markOf(copy),
    shift: copy * (head - after),
    age: (copies + 1 - copy) * SECONDS_PER_COPY,
  }));

  if (engine.name === 'sqlite') await runSql(writer, 'pragma cache_size = -500000');
  await writer.transaction().execute(async (db) => {
    await runSql(db, 'create temp table copies (copy integer, mark text, shift bigint, age bigint)');
    for (const batch of chunks(rows)) await untyped(db).insertInto('copies').values(batch).execute();
    const patterns = Object.entries(await readPattern(db, engine, after));
    await withoutIndexes(db, engine, async () => {
      for (const [table, pattern] of patterns) await copyInto(db, table, pattern, copies);
    });
    await runSql(db, `update log_head set seq = seq + ${copies * (head - after)}`);
  });
  // Autovacuum would have done this long before a real log grew this large.
  if (engine.name === 'postgres') await runSql(writer, 'vacuum analyze');
  await engine.close();
  return copies;
}
