// Grows a log by copying a range of it. Each copy gets its own ids, sequence numbers and times.
import assert from 'node:assert/strict';
import { sql } from 'kysely';
import type { Delivery } from '../../src/ledger/delivery.ts';
import { isOpen } from '../../src/protocol/delivery.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { HOUR, SECOND } from '../../src/protocol/time.ts';
import { RecordReader } from '../../src/store/damage/record-reader.ts';
import type { Engine } from '../../src/store/engine.ts';
import { type LogEntry, searchWords, toEntry } from '../../src/store/log-entry.ts';
import { upsertStatements } from '../../src/store/record-sql.ts';
import { recordTables } from '../../src/store/records.ts';
import { insertEvents } from '../../src/store/save.ts';
import { searchText } from '../../src/store/search-text.ts';
import { rawStatement, type Statement } from '../../src/store/statements.ts';
import { openEngine } from '../../src/store/store.ts';

/** Stands in the pattern's ids for the digits that differ between copies. */
const MARK = '~mark~';

const markOf = (copy: number): string => copy.toString(16).padStart(4, '0');
const insertMark = (id: string, mark: string): string => id.slice(0, 4) + mark + id.slice(4, -4);

/** The id that an event or a delivery has in a copy. The oldest copy is number 1. */
export const idInCopy = (id: string, copy: number): string => insertMark(id, markOf(copy));

/** The events after a sequence number and their deliveries, as JSON with a mark in every id. */
async function readPattern({ writer }: Engine, after: number): Promise<string> {
  const entries = (await writer.selectFrom('event').selectAll().where('seq', '>', after).execute()).map(toEntry);
  const rows = await writer.selectFrom('delivery').select(['id', 'body']).where('seq', '>', after).execute();
  const deliveries = new RecordReader().records(recordTables.deliveries, rows);
  assert.ok(!deliveries.some(({ state }) => isOpen(state)), 'A delivery is still open.');
  const ids = new Set([
    ...entries.flatMap(({ event, writeKey }) => [event.id, writeKey]),
    ...deliveries.map(({ id }) => id),
  ]);
  return JSON.stringify({ entries, deliveries }).replace(/[0-9a-f]{64}/g, (id) =>
    ids.has(id) ? insertMark(id, MARK) : id,
  );
}

function copyStatements(
  { bulk }: Engine,
  pattern: string,
  copy: { number: number; shift: number; ageMs: number },
): Statement[] {
  const { entries, deliveries }: { entries: LogEntry[]; deliveries: Delivery[] } = JSON.parse(
    pattern.replaceAll(MARK, markOf(copy.number)),
  );
  for (const record of [...entries, ...deliveries]) record.seq += copy.shift;
  for (const entry of entries) {
    entry.storedAt -= copy.ageMs;
    entry.event.created_at -= copy.ageMs / SECOND;
  }
  const messages = entries.filter(({ event }) => event.kind === Kind.message);
  return [
    ...insertEvents(bulk, entries),
    ...upsertStatements(bulk, recordTables.deliveries, deliveries),
    bulk.index(messages.map(({ seq, event }) => ({ seq, words: searchWords(searchText(event)).join(' ') }))),
  ];
}

const INDEXES = {
  sqlite: `select name, sql from sqlite_schema where type = 'index' and sql is not null`,
  postgres: `select indexname as name, indexdef as sql from pg_indexes
    where schemaname = current_schema and indexdef not like 'CREATE UNIQUE%'`,
};

/**
 * Copies everything after sequence number `after` until the log has at least `events` events. Returns the number of
 * copies. The relay must be stopped, and the copied deliveries closed. The copies' signatures are not valid.
 */
export async function growLog(database: string, { after, events }: { after: number; events: number }): Promise<number> {
  const engine = await openEngine({ database, onError: console.error });
  const { writer } = engine;
  const { seq: head } = await writer.selectFrom('log_head').select('seq').executeTakeFirstOrThrow();
  const copies = Math.ceil((events - head) / (head - after));
  const pattern = await readPattern(engine, after);
  // Rebuilding an index at the end is much faster than updating it on every insert.
  const { rows: indexes } = await sql.raw<{ name: string; sql: string }>(INDEXES[engine.name]).execute(writer);
  if (engine.name === 'sqlite') await sql`pragma cache_size = -500000`.execute(writer);

  await engine.withWriter(async (roundTrip) => {
    const run = (...statements: string[]): Promise<unknown> => roundTrip(statements.map((it) => rawStatement(it)));
    let saving = run('begin', ...indexes.map(({ name }) => `drop index ${name}`));
    for (let number = 1; number <= copies; number++) {
      const [shift, ageMs] = [number * (head - after), (copies + 1 - number) * HOUR];
      const statements = copyStatements(engine, pattern, { number, shift, ageMs });
      await saving;
      saving = roundTrip(statements);
    }
    await saving;
    await run(...indexes.map((it) => it.sql), `update log_head set seq = seq + ${copies * (head - after)}`, 'commit');
  });
  // Autovacuum would have done this long before a real log grew this large.
  if (engine.name === 'postgres') await sql`vacuum analyze`.execute(writer);
  await engine.close();
  return copies;
}
