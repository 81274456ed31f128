// Ids make up most of the rows and nearly all of the indexes, so SQLite stores their bytes instead of their hex digits.
// Every parameter and result passes through here, so queries see only text. SQL that treats an id as text must convert
// it, with `Engine.idAsText` and `Engine.textAsId`.
import type Database from 'better-sqlite3';

type Row = Record<string, unknown>;

const HASH = /^[0-9a-f]{64}$/;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const UUID_BYTES = 16;
/** The columns whose bytes are not an id. */
const BINARY_COLUMNS = new Set(['bytes', 'packed', 'body']);

export function encodeId(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (HASH.test(value)) return Buffer.from(value, 'hex');
  return UUID.test(value) ? Buffer.from(value.replaceAll('-', ''), 'hex') : value;
}

export function decodeId(bytes: Buffer): string {
  const hex = bytes.toString('hex');
  return bytes.length === UUID_BYTES ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : hex;
}

/** Changes the row itself. */
export function decodeIds<Found extends Row>(row: Found): Found {
  for (const column in row) {
    const value = row[column];
    if (Buffer.isBuffer(value) && !BINARY_COLUMNS.has(column)) (row as Row)[column] = decodeId(value);
  }
  return row;
}

export function runStatement(statement: Database.Statement, parameters: readonly unknown[]): unknown[] {
  const values = parameters.map(encodeId);
  if (statement.reader) return (statement.all(values) as Row[]).map(decodeIds);
  statement.run(values);
  return [];
}
