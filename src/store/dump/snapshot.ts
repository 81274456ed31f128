// Reads all of a database as it was at one moment. It takes no lock, so a relay goes on writing meanwhile.
import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { Kysely, SqliteDialect, sql } from 'kysely';
import { Kind } from '../../protocol/kinds.ts';
import type { Db, Engine } from '../engine.ts';
import { appliedTo, applyMigrations, tablesIn } from '../migrate.ts';
import { isPostgres } from '../store.ts';
import { type Dump, PAGE_ROWS, type Page, type Row, SEARCH_TABLE } from './dump.ts';

export interface Snapshot extends Dump {
  workspace: string;
}

/** A connection in a transaction that only reads. */
interface Source {
  engine: Engine['name'];
  db: Db;
  stream(query: string): Iterable<Row[]> | AsyncIterable<Row[]>;
}

type Use<Result> = (source: Source) => Promise<Result>;

const over = (database: Database.Database): Db => new Kysely({ dialect: new SqliteDialect({ database }) });

async function inSqlite<Result>(path: string, use: Use<Result>): Promise<Result> {
  const database = new Database(path, { fileMustExist: true });
  function* stream(query: string): Generator<Row[]> {
    const rows: Row[] = [];
    for (const row of database.prepare<[], Row>(query).iterate())
      if (rows.push(row) === PAGE_ROWS) yield rows.splice(0);
    if (rows.length > 0) yield rows;
  }
  try {
    database.exec('pragma query_only = on; begin');
    return await use({ engine: 'sqlite', db: over(database), stream });
  } finally {
    database.close();
  }
}

async function inPostgres<Result>(url: string, use: Use<Result>): Promise<Result> {
  const [{ Pools }, { kyselyOn }] = await Promise.all([
    import('../cluster/pools.ts'),
    import('../cluster/preparing.ts'),
  ]);
  // A dropped connection also fails the next query, which reports it.
  const connection: Db = kyselyOn(new Pools(url, () => undefined).open('reader', 1));
  const transaction = connection.transaction().setIsolationLevel('repeatable read').setAccessMode('read only');
  try {
    return await transaction.execute((db) => {
      async function* stream(query: string): AsyncGenerator<Row[]> {
        await sql.raw(`declare dump no scroll cursor for ${query}`).execute(db);
        const next = async (): Promise<Row[]> => (await sql.raw<Row>(`fetch ${PAGE_ROWS} dump`).execute(db)).rows;
        for (let rows = await next(); rows.length > 0; rows = await next()) yield rows;
        await sql`close dump`.execute(db);
      }
      return use({ engine: 'postgres', db, stream });
    });
  } finally {
    await connection.destroy();
  }
}

/** The tables that these migrations make on SQLite. PostgreSQL's others are about its running nodes, or not Wilco's. */
async function tablesOf(migrations: string[]): Promise<string[]> {
  const model = over(new Database(':memory:'));
  await applyMigrations(model, 'sqlite', migrations);
  const tables = await tablesIn(model, 'sqlite');
  await model.destroy();
  return tables.filter((table) => table !== 'migration');
}

async function* pagesOf({ stream }: Source, tables: string[]): AsyncGenerator<Page> {
  for (const table of tables) {
    const query = `select ${table === SEARCH_TABLE ? 'rowid' : '*'} from "${table}"`;
    for await (const rows of stream(query)) yield { table, rows };
  }
}

/** Null if no relay has written to the database. */
async function reading<Result>(database: string, use: Use<Result>): Promise<Result | null> {
  if (!isPostgres(database) && !existsSync(database)) return null;
  return (isPostgres(database) ? inPostgres : inSqlite)(database, async (source) =>
    (await tablesIn(source.db, source.engine)).includes('log_head') ? use(source) : null,
  );
}

/** Lends a snapshot to `use`. Null if there is none. */
export const withSnapshot = <Result>(
  database: string,
  use: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result | null> =>
  reading(database, async (source) => {
    const migrations = await appliedTo(source.db, source.engine);
    const head = await source.db.selectFrom('log_head').select('workspace').executeTakeFirst();
    return head ? use({ ...head, migrations, pages: pagesOf(source, await tablesOf(migrations)) }) : null;
  });

/** How many messages of members a log has past a backup of it. None if the database is not that log's. */
export async function messagesAfter(database: string, { log, seq }: { log: string; seq: number }): Promise<number> {
  const count = await reading(database, async ({ db }) => {
    const { rows } = await sql<{ count: number }>`select count(*) as count from event, log_head
      where log_id = ${log} and event.seq > ${seq} and kind = ${Kind.message} and pubkey <> workspace`.execute(db);
    return rows[0]?.count;
  });
  return count ?? 0;
}
