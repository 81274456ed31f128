// A look at a database from outside the relay. It makes nothing, migrates nothing and takes no write lock.
import { existsSync, statfsSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { Kysely, PostgresDialect, SqliteDialect, sql } from 'kysely';
import type { Db, Engine } from './engine.ts';
import { isNewer, tablesIn } from './migrate.ts';
import { isPostgres } from './store.ts';

export interface Inspection {
  workspace: string;
  /** It has had a migration that this version lacks. */
  isNewer: boolean;
  /** How far its clock is ahead of this machine's. */
  ahead: number;
  /** On its disk, where that is known. */
  freeBytes: number | null;
}

/** Checking a SQLite file reads all of it. */
const LARGEST_CHECKED = 256 * 1024 * 1024;

async function readHead(db: Db, engine: Engine['name']): Promise<Pick<Inspection, 'workspace' | 'isNewer'> | null> {
  if (!(await tablesIn(db, engine)).includes('log_head')) return null;
  const head = await db.selectFrom('log_head').select('workspace').executeTakeFirst();
  const { rows } = await sql<{ name: string }>`select name from migration`.execute(db);
  return head ? { ...head, isNewer: isNewer(rows.map(({ name }) => name)) } : null;
}

async function inspectSqlite(path: string, timeout: number): Promise<Inspection | null> {
  if (!existsSync(path)) return null;
  // A reader would leave side files where there were none, and a writer would fold in those that there are.
  const database = new Database(path, { readonly: existsSync(`${path}-wal`), timeout });
  try {
    database.pragma('query_only = on');
    const verdict = statSync(path).size > LARGEST_CHECKED ? 'ok' : database.pragma('quick_check(1)', { simple: true });
    if (verdict !== 'ok') throw new Error(`it is damaged (${String(verdict).replaceAll('\n', ' ')})`);
    const head = await readHead(new Kysely({ dialect: new SqliteDialect({ database }) }), 'sqlite');
    const { bavail, bsize } = statfsSync(path);
    return head && { ...head, ahead: 0, freeBytes: bavail * bsize };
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

/** Null if no relay has written to it. */
export const inspectDatabase = (database: string, timeoutMs: number): Promise<Inspection | null> =>
  (isPostgres(database) ? inspectPostgres : inspectSqlite)(database, timeoutMs);
