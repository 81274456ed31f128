// Reads a consistent snapshot of a database. It takes no lock, so a relay can keep writing meanwhile.
import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { sql } from 'kysely';
import { Kind } from '../../protocol/kinds.ts';
import type { Db, Engine } from '../engine.ts';
import { appliedMigrations, applyMigrations, tablesIn } from '../migrate.ts';
import { decodeIds } from '../sqlite-ids.ts';
import { kyselyOver } from '../sqlite-reader.ts';
import { isPostgres } from '../store.ts';
import { type AccessRecords, selectAccessRecords } from './access.ts';
import { type Dump, PAGE_ROWS, type Page, type Row, SEARCH_TABLE } from './dump.ts';

export interface Snapshot extends Dump {
  workspace: string;
}

/** A connection in a read-only transaction. */
interface Source {
  engine: Engine['name'];
  db: Db;
  stream(query: string): Iterable<Row[]> | AsyncIterable<Row[]>;
}

type Use<Result> = (source: Source) => Promise<Result>;

async function readSqlite<Result>(path: string, use: Use<Result>): Promise<Result> {
  const database = new Database(path, { fileMustExist: true });
  function* stream(query: string): Generator<Row[]> {
    const rows: Row[] = [];
    for (const row of database.prepare<[], Row>(query).iterate())
      if (rows.push(decodeIds(row)) === PAGE_ROWS) yield rows.splice(0);
    if (rows.length > 0) yield rows;
  }
  try {
    database.exec('pragma query_only = on; begin');
    return await use({ engine: 'sqlite', db: kyselyOver(database), stream });
  } finally {
    database.close();
  }
}

async function readPostgres<Result>(url: string, use: Use<Result>): Promise<Result> {
  const [{ Pools }, { kyselyOn }] = await Promise.all([
    import('../cluster/pools.ts'),
    import('../cluster/prepared-statements.ts'),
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

/**
 * The tables that these migrations create on SQLite. Any others in PostgreSQL track running nodes, or are not Wilco's.
 */
async function tablesOf(migrations: string[]): Promise<string[]> {
  const model = kyselyOver(new Database(':memory:'));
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
async function readDatabase<Result>(database: string, use: Use<Result>): Promise<Result | null> {
  if (!isPostgres(database) && !existsSync(database)) return null;
  return (isPostgres(database) ? readPostgres : readSqlite)(database, async (source) =>
    (await tablesIn(source.db, source.engine)).includes('log_head') ? use(source) : null,
  );
}

/** Calls `use` with a snapshot. Null if no relay has written to the database. */
export const withSnapshot = <Result>(
  database: string,
  use: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result | null> =>
  readDatabase(database, async (source) => {
    const migrations = await appliedMigrations(source.db, source.engine);
    const head = await source.db.selectFrom('log_head').select('workspace').executeTakeFirst();
    return head ? use({ ...head, migrations, pages: pagesOf(source, await tablesOf(migrations)) }) : null;
  });

/** Null if no relay has written to the database. */
export const readAccessRecords = (database: string): Promise<AccessRecords | null> =>
  readDatabase(database, ({ db }) => selectAccessRecords(db));

/** Counts the members' messages that were written after a backup of this log. 0 if the database has another log. */
export async function messagesAfter(database: string, { log, seq }: { log: string; seq: number }): Promise<number> {
  const count = await readDatabase(database, async ({ db }) => {
    const { rows } = await sql<{ count: number }>`select count(*) as count from event, log_head
      where log_id = ${log} and event.seq > ${seq} and kind = ${Kind.message} and pubkey <> workspace`.execute(db);
    return rows[0]?.count;
  });
  return count ?? 0;
}
