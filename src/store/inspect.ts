// Inspects a database from outside the relay. It creates nothing, migrates nothing and takes no write lock.

import { existsSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { Kysely, PostgresDialect, sql } from 'kysely';
import type { Db, Engine } from './engine.ts';
import { freeBytesIn, freeBytesOnDisk } from './free-space.ts';
import { isNewer, tablesIn } from './migrate.ts';
import { kyselyOver } from './sqlite-reader.ts';
import { isPostgres } from './store.ts';

export interface Inspection {
  workspace: string;
  /** Whether the database has a migration that this version does not know. */
  isNewer: boolean;
  /** How far the database's clock is ahead of this machine's. */
  ahead: number;
  /** Free space on the database's disk and inside its file, if known. */
  freeBytes: number | null;
}

/** Larger SQLite files skip the integrity check, because it reads the entire file. */
const MAX_CHECKED_BYTES = 256 * 1024 * 1024;

async function readHead(db: Db, engine: Engine['name']): Promise<Pick<Inspection, 'workspace' | 'isNewer'> | null> {
  if (!(await tablesIn(db, engine)).includes('log_head')) return null;
  const head = await db.selectFrom('log_head').select('workspace').executeTakeFirst();
  const { rows } = await sql<{ name: string }>`select name from migration`.execute(db);
  return head ? { ...head, isNewer: isNewer(rows.map(({ name }) => name)) } : null;
}

async function inspectSqlite(path: string, timeout: number): Promise<Inspection | null> {
  if (!existsSync(path)) return null;
  // A read-only connection would leave new WAL files behind, and a writable one would checkpoint existing WAL files.
  const database = new Database(path, { readonly: existsSync(`${path}-wal`), timeout });
  try {
    database.pragma('query_only = on');
    const integrity =
      statSync(path).size > MAX_CHECKED_BYTES ? 'ok' : database.pragma('quick_check(1)', { simple: true });
    if (integrity !== 'ok') throw new Error(`it is damaged (${String(integrity).replaceAll('\n', ' ')})`);
    const head = await readHead(kyselyOver(database), 'sqlite');
    return head && { ...head, ahead: 0, freeBytes: freeBytesOnDisk(path) + freeBytesIn(database) };
  } finally {
    database.close();
  }
}

async function inspectPostgres(connectionString: string, timeout: number): Promise<Inspection | null> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({ connectionString, max: 1, connectionTimeoutMillis: timeout, query_timeout: timeout });
  const db: Db = new Kysely({ dialect: new PostgresDialect({ pool }) });
  try {
    const head = await readHead(db, 'postgres');
    const { rows } = await sql<{ now: Date }>`select clock_timestamp() as now`.execute(db);
    return head && { ...head, ahead: Number(rows[0]?.now) - Date.now(), freeBytes: null };
  } catch (error) {
    throw error instanceof AggregateError ? error.errors[0] : error;
  } finally {
    await db.destroy();
  }
}

/** Null if no relay has written to the database. */
export const inspectDatabase = (database: string, timeoutMs: number): Promise<Inspection | null> =>
  (isPostgres(database) ? inspectPostgres : inspectSqlite)(database, timeoutMs);
