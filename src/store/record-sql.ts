// Loading and saving records, the same way for every table.
import type { Kysely } from 'kysely';
import { Directory } from '../protocol/directory.ts';
import type { Db } from './engine.ts';
import { channels, identities, type RecordTable } from './records.ts';
import type { RecordRow } from './schema.ts';
import { type BulkSql, columnsOf, type RoundTrip, rawStatement, type Statement } from './statements.ts';

/** Rows in one statement. Both engines limit the number of its parameters. */
const MAX_ROWS_PER_STATEMENT = 500;

export function* chunks<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += MAX_ROWS_PER_STATEMENT)
    yield items.slice(start, start + MAX_ROWS_PER_STATEMENT);
}

/** Drops Kysely's table types, for queries whose table and columns are known only at run time. */
export const untyped = (db: Db): Kysely<Record<string, Record<string, unknown>>> =>
  db as unknown as ReturnType<typeof untyped>;

export const fromBodies = <Row>(rows: Array<Pick<RecordRow, 'body'>>): Row[] =>
  rows.map(({ body }) => JSON.parse(body) as Row);

export async function loadAll<Row>(roundTrip: RoundTrip, table: RecordTable<Row>): Promise<Map<string, Row>> {
  const [found] = await roundTrip([rawStatement(`select body from ${table.name}`)]);
  return new Map(fromBodies<Row>(found as RecordRow[]).map((row) => [table.key(row), row]));
}

export const loadDirectory = async (roundTrip: RoundTrip): Promise<Directory> =>
  new Directory(await loadAll(roundTrip, identities), await loadAll(roundTrip, channels));

export const toRecordRow = <Row>(table: RecordTable<Row, string>, row: Row): RecordRow => ({
  ...table.columns(row),
  body: JSON.stringify(row),
  id: table.key(row),
});

export function upsertStatements<Row>(bulk: BulkSql, table: RecordTable<Row, string>, rows: Row[]): Statement[] {
  if (rows.length === 0) return [];
  const values = rows.map((row) => toRecordRow(table, row));
  const changes = columnsOf(values).flatMap((name) => (name === 'id' ? [] : `${name} = excluded.${name}`));
  return [bulk.insert(table.name, values, `on conflict (id) do update set ${changes}`)];
}
