// Loading and saving records, the same way for every table.
import type { Kysely } from 'kysely';
import { Directory } from '../protocol/directory.ts';
import { readChannels, readIdentities } from './damage/directory-rows.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Db } from './engine.ts';
import { toBody } from './packing.ts';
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

/** For tables that are not packed. */
export const fromBodies = <Row>(rows: Array<Pick<RecordRow, 'body'>>): Row[] =>
  rows.map(({ body }) => JSON.parse(body as string) as Row);

export async function loadDirectory(roundTrip: RoundTrip, records: RecordReader): Promise<Directory> {
  const selects = [identities, channels].map(({ name }) => rawStatement(`select id, body from ${name}`));
  const [identityRows = [], channelRows = []] = (await roundTrip(selects)) as RecordRow[][];
  return new Directory(readIdentities(identityRows), readChannels(records, channelRows));
}

export function toRecordRow<Row>(table: RecordTable<Row, string>, row: Row): RecordRow {
  const id = table.key(row);
  return { ...table.columns(row), body: toBody(table.name, id, JSON.stringify(row)), id };
}

export function upsertStatements<Row>(bulk: BulkSql, table: RecordTable<Row, string>, rows: Row[]): Statement[] {
  if (rows.length === 0) return [];
  const values = rows.map((row) => toRecordRow(table, row));
  const changes = columnsOf(values).flatMap((name) => (name === 'id' ? [] : `${name} = excluded.${name}`));
  return [bulk.insert(table.name, values, `on conflict (id) do update set ${changes}`)];
}
