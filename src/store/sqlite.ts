import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from 'kysely';
import { coalesced } from './coalesced.ts';
import type { Db, Engine } from './engine.ts';
import type { SqliteCalls } from './sqlite-worker.ts';
import { type BulkSql, columnsOf, type RoundTrip } from './statements.ts';
import { startWorkerThread, type WorkerThread } from './worker-thread.ts';

/** Each driver has one connection, and the writer runs one transaction at a time, so nothing here queues. */
class ThreadDriver implements Driver, DatabaseConnection {
  readonly #path: string;
  readonly roundTrip: RoundTrip = (statements) => this.#thread.calls.trip(statements);
  readonly #waitingReads: Array<(roundTrip: RoundTrip) => Promise<void>> = [];
  readonly #runWaitingReads = coalesced(() => this.#runInSnapshot(this.#waitingReads.splice(0)));
  #started: WorkerThread<SqliteCalls> | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  get #thread(): WorkerThread<SqliteCalls> {
    this.#started ??= startWorkerThread('#sqlite-worker', this.#path);
    return this.#started;
  }

  /** The thread has one snapshot at a time, which all waiting reads share. */
  withSnapshot<Result>(work: (roundTrip: RoundTrip) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waitingReads.push((roundTrip) => work(roundTrip).then(resolve, reject));
      this.#runWaitingReads().catch(reject);
    });
  }

  async #runInSnapshot(reads: Array<(roundTrip: RoundTrip) => Promise<void>>): Promise<void> {
    let hasBegun = false;
    const roundTrip: RoundTrip = (statements) => {
      hasBegun = true;
      return this.#thread.calls.tripInSnapshot(statements);
    };
    await Promise.all(reads.map((read) => read(roundTrip)));
    if (hasBegun) await this.#thread.calls.endSnapshot();
  }

  init(): Promise<void> {
    return Promise.resolve();
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    return this;
  }

  releaseConnection(): Promise<void> {
    return Promise.resolve();
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return { rows: (await this.#thread.calls.query(sql, parameters)) as Row[] };
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }

  async beginTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('rollback'));
  }

  async destroy(): Promise<void> {
    if (this.#started?.calls.$closed === false) await this.#started.calls.close();
    await this.#started?.end();
  }
}

/** A message that is just one id must still reach the search index as text. */
const asText = (words: string): string => `${words} `;

/** Running a prepared statement again is very cheap, so each statement handles one row. */
const bulk: BulkSql = {
  where: (head, column, values) => ({ sql: `${head} where ${column} = ?`, runs: values.map((value) => [value]) }),
  insert(table, rows, onConflict = '') {
    const columns = columnsOf(rows);
    const sql = `insert into ${table} (${columns}) values (${columns.map(() => '?')}) ${onConflict}`;
    return { sql, runs: rows.map(Object.values) };
  },
  index: (texts) => ({
    sql: 'insert into event_search (rowid, words) values (?, ?)',
    runs: texts.map(({ seq, words }) => [seq, asText(words)]),
  }),
};

const kyselyFor = (driver: Driver): Db =>
  new Kysely({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    },
  });

export function openSqlite(path: string): Engine {
  // Create the file here to make it private. SQLite gives its WAL files the same mode.
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  closeSync(openSync(path, 'a', 0o600));
  const [writer, reader] = [new ThreadDriver(path), new ThreadDriver(path)];
  let lastUse: Promise<unknown> = Promise.resolve();
  return {
    name: 'sqlite',
    writer: kyselyFor(writer),
    reader: kyselyFor(reader),
    withWriter(work) {
      const result = lastUse.then(() => work(writer.roundTrip));
      lastUse = Promise.allSettled([result]).then(() => undefined);
      return result;
    },
    inLongTransaction: (work) => kyselyFor(writer).transaction().execute(work),
    lookUp: reader.roundTrip,
    withSnapshot: (work) => reader.withSnapshot(work),
    bulk,
    clock: sql<null>`null`,
    idAsText: (column) => sql`lower(hex(${sql.ref(column)}))`,
    textAsId: (column) => sql`unhex(${sql.ref(column)}, '-')`,
    searchable: (words) => sql.val(asText(words.join(' '))),
    search: (words) => ({
      matches: sql<boolean>`event_search match ${words.map((word) => `"${word}"`).join(' ')}`,
      rank: sql<number>`event_search.rank`,
    }),
    async close(): Promise<void> {
      await reader.destroy();
      await writer.destroy();
    },
  };
}
