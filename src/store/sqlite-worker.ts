// One SQLite connection on its own thread, so that neither a query nor an fsync blocks the relay.
import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { createBirpc } from 'birpc';
import { LRUCache } from 'lru-cache';
import type { Statement } from './statements.ts';

const database = new Database(workerData as string);
database.pragma('journal_mode = WAL');
// better-sqlite3 is built to default to NORMAL under WAL, which does not sync on commit.
database.pragma('synchronous = FULL');
// On macOS a plain fsync leaves the data in the drive's cache.
database.pragma('fullfsync = ON');
database.pragma('wal_autocheckpoint = 10000');
// 8 MB. The system's cache holds the rest.
database.pragma('cache_size = -8000');

const statements = new LRUCache<string, Database.Statement>({ max: 500, memoMethod: (sql) => database.prepare(sql) });

function query(sql: string, parameters: readonly unknown[]): unknown[] {
  try {
    // SQLite itself rolls back after some errors, and a second rollback would hide the first error.
    if (sql === 'rollback' && !database.inTransaction) return [];
    const statement = statements.memo(sql);
    if (statement.reader) return statement.all(parameters);
    statement.run(parameters);
    return [];
  } catch (error) {
    // A SqliteError loses its message on the way between threads.
    throw new Error((error as Error).message);
  }
}

const calls = {
  query,
  trip: (all: Statement[]): unknown[][] => all.map(({ sql, runs }) => runs.flatMap((run) => query(sql, run))),
  close(): void {
    database.close();
  },
};
export type SqliteCalls = typeof calls;

createBirpc(calls, {
  post: (data) => parentPort?.postMessage(data),
  on: (receive) => parentPort?.on('message', receive),
});
