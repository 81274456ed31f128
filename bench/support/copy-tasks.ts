// Copies finished tasks, to go with the copies of their messages that `growLog` has made.

import { sql } from 'kysely';
import { HOUR } from '../../src/protocol/time.ts';
import { RecordReader } from '../../src/store/damage/record-reader.ts';
import { chunks, toRecordRow, untyped } from '../../src/store/record-sql.ts';
import { type RecordTable, recordTables } from '../../src/store/records.ts';
import type { RecordRow } from '../../src/store/schema.ts';
import { openEngine } from '../../src/store/store.ts';
import { idInCopy } from './grow-log.ts';

/** The relay must be stopped. Returns how many finished tasks there are then. */
export async function copyTasks(database: string, taskIds: string[], copies: number): Promise<number> {
  const engine = await openEngine({ database, onError: console.error });
  const { writer } = engine;
  async function read<Row>(table: RecordTable<Row, string>, column: string): Promise<Row[]> {
    const rows = await untyped(writer)
      .selectFrom(table.name)
      .select(['id', 'body'])
      .where(column, 'in', taskIds)
      .execute();
    return new RecordReader().records(table, rows as RecordRow[]);
  }
  const tasks = await read(recordTables.tasks, 'id');
  const [branches, revisions] = [
    await read(recordTables.taskBranches, 'task'),
    await read(recordTables.revisions, 'task'),
  ];
  const ids = new Set([
    ...tasks.flatMap(({ id, lastAsk }) => [id, lastAsk]),
    ...branches.map(({ id }) => id),
    ...revisions.flatMap(({ id, delivery, message }) => [id, delivery, message]),
  ]);
  const copyOf = <Row>(row: Row, copy: number): Row =>
    JSON.parse(JSON.stringify(row), (name, value) => {
      if (name === 'updatedAt' || name === 'createdAt') return value - (copies + 1 - copy) * HOUR;
      return ids.has(value) ? idInCopy(value, copy) : value;
    });

  await writer.transaction().execute(async (db) => {
    async function insertCopies<Row>(table: RecordTable<Row, string>, rows: Row[]): Promise<void> {
      const all = Array.from({ length: copies }, (_, before) => rows.map((row) => copyOf(row, before + 1))).flat();
      for (const batch of chunks(all.map((row) => ({ ...toRecordRow(table, row) }))))
        await untyped(db).insertInto(table.name).values(batch).execute();
    }
    await insertCopies(recordTables.tasks, tasks);
    await insertCopies(recordTables.taskBranches, branches);
    await insertCopies(recordTables.revisions, revisions);
  });
  if (engine.name === 'postgres') await sql`vacuum analyze`.execute(writer);
  const finished = await writer.selectFrom('task').select('id').where('is_open', '=', 0).execute();
  await engine.close();
  return finished.length;
}
