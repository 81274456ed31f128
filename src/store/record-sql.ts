// Loading and saving records, the same way for every table.
import type { Kysely } from 'kysely';
import { Directory } from '../protocol/directory.ts';
import { WilcoError } from '../protocol/errors.ts';
import { parseJson } from './damage/parse-json.ts';
import type { Db } from './engine.ts';
import { bodyText, toBody } from './packing.ts';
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

/** The gate cannot do without a member or a channel: someone could take its place. So a damaged one is an error. */
export async function loadAll<Row>(roundTrip: RoundTrip, table: RecordTable<Row>): Promise<Map<string, Row>> {
  const [found] = await roundTrip([rawStatement(`select id, body from ${table.name}`)]);
  return new Map(
    (found as RecordRow[]).map(({ id, body }) => {
      const row = parseJson(bodyText(table.name, { id, body })) as Row | undefined;
      if (row && table.key(row) === id) return [id, row];
      const fix = 'Correct its `body` in the database, or restore a backup.';
      throw new WilcoError('error', `The row ${id} of the database's table ${table.name} is damaged. ${fix}`);
    }),
  );
}

export const loadDirectory = async (roundTrip: RoundTrip): Promise<Directory> =>
  new Directory(await loadAll(roundTrip, identities), await loadAll(roundTrip, channels));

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
