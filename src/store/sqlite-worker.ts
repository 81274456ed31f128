// SQLite on its own thread, so that neither a query nor an fsync blocks the relay.
import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { createBirpc } from 'birpc';
import { LRUCache } from 'lru-cache';
import { runStatement } from './sqlite-ids.ts';
import type { Statement } from './statements.ts';

class Connection {
  readonly database = new Database(workerData as string);
  readonly #statements = new LRUCache<string, Database.Statement>({
    max: 500,
    memoMethod: (sql) => this.database.prepare(sql),
  });

  constructor() {
    const { database } = this;
    // Lets retention shrink the file. Only an empty one can be given this mode without being rewritten.
    if (database.pragma('page_count', { simple: true }) === 0) database.pragma('auto_vacuum = incremental');
    database.pragma('journal_mode = WAL');
    // better-sqlite3 is built to default to NORMAL under WAL, which does not sync on commit.
    database.pragma('synchronous = FULL');
    // On macOS a plain fsync leaves the data in the drive's cache.
    database.pragma('fullfsync = ON');
    database.pragma('wal_autocheckpoint = 10000');
    // 8 MB. The system's cache holds the rest.
    database.pragma('cache_size = -8000');
  }

  query(sql: string, parameters: readonly unknown[] = []): unknown[] {
    try {
      // SQLite itself rolls back after some errors, and a second rollback would hide the first error.
      if (sql === 'rollback' && !this.database.inTransaction) return [];
      return runStatement(this.#statements.memo(sql), parameters);
    } catch (error) {
      // A SqliteError loses its message on the way between threads.
      throw new Error((error as Error).message);
    }
  }

  trip(statements: Statement[]): unknown[][] {
    return statements.map(({ sql, runs }) => runs.flatMap((run) => this.query(sql, run)));
  }
}

const connection = new Connection();
/** A connection of its own, so that other queries see each new commit meanwhile. */
let snapshot: Connection | undefined;

const calls = {
  query: (sql: string, parameters: readonly unknown[]): unknown[] => connection.query(sql, parameters),
  trip: (statements: Statement[]): unknown[][] => connection.trip(statements),
  tripInSnapshot(statements: Statement[]): unknown[][] {
    snapshot ??= new Connection();
    if (!snapshot.database.inTransaction) snapshot.query('begin');
    return snapshot.trip(statements);
  },
  endSnapshot(): void {
    snapshot?.query('rollback');
  },
  close(): void {
    snapshot?.database.close();
    connection.database.close();
  },
};
export type SqliteCalls = typeof calls;

createBirpc(calls, {
  post: (data) => parentPort?.postMessage(data),
  on: (receive) => parentPort?.on('message', receive),
});
