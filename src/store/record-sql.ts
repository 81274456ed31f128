// Loading and saving records, the same way for every table.
import type { Kysely } from 'kysely';
import type { Db } from './engine.ts';
import type { RecordTable } from './records.ts';
import type { RecordRow } from './schema.ts';

/** Rows in one statement. Both engines limit the number of its parameters. */
const CHUNK = 500;

export function* chunks<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += CHUNK) yield items.slice(start, start + CHUNK);
}

/** The table and its columns are known only when this runs. */
export const loosely = (db: Db): Kysely<Record<string, Record<string, unknown>>> =>
  db as unknown as ReturnType<typeof loosely>;

export const fromBodies = <Row>(rows: Array<Pick<RecordRow, 'body'>>): Row[] =>
  rows.map(({ body }) => JSON.parse(body) as Row);

export async function loadAll<Row>(db: Db, table: RecordTable<Row>): Promise<Map<string, Row>> {
  const rows = fromBodies<Row>(await db.selectFrom(table.name).select('body').execute());
  return new Map(rows.map((row) => [table.key(row), row]));
}

export async function loadRecords<Row>(db: Db, table: string, column: string, values: string[]): Promise<Row[]> {
  const query = loosely(db).selectFrom(table).select('body').where(column, 'in', values);
  return fromBodies<Row>(await query.$castTo<RecordRow>().execute());
}

export async function saveRecords<Row>(db: Db, table: RecordTable<Row, string>, rows: Row[]): Promise<void> {
  for (const chunk of chunks(rows)) {
    const values = chunk.map((row) => ({ ...table.columns(row), body: JSON.stringify(row), id: table.key(row) }));
    const columns = Object.keys(values[0] ?? {}).filter((column) => column !== 'id');
    await loosely(db)
      .insertInto(table.name)
      .values(values)
      .onConflict((conflict) =>
        conflict
          .column('id')
          .doUpdateSet(({ ref }) => Object.fromEntries(columns.map((name) => [name, ref(`excluded.${name}`)]))),
      )
      .execute();
  }
}

export async function removeRecords(db: Db, table: RecordTable<unknown>['name'], ids: string[]): Promise<void> {
  for (const chunk of chunks(ids)) await db.deleteFrom(table).where('id', 'in', chunk).execute();
}
