// Names each statement, so that the server parses and plans it once. For a small query that is most of the work.
import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import type pg from 'pg';
import type { Statement, Trip } from '../statements.ts';
import { socketOf } from './pools.ts';

/** A statement has a text for each length of its lists, and the server keeps each for as long as the connection lives. */
const MOST_PREPARED = 300;
const MOST_PARAMETERS = 100;

const known = new WeakMap<pg.PoolClient, Map<string, string>>();

function query(client: pg.PoolClient, text: string, values: readonly unknown[]): Promise<pg.QueryResult> {
  const names = known.get(client) ?? new Map<string, string>();
  const isWorthIt = values.length <= MOST_PARAMETERS && (values.length > 0 || text.startsWith('select'));
  if (isWorthIt && names.size < MOST_PREPARED && !names.has(text)) known.set(client, names.set(text, `s${names.size}`));
  return client.query({ name: names.get(text), text, values: [...values] });
}

export function kyselyOn<Tables>(pool: pg.Pool): Kysely<Tables> {
  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect();
    // Kysely's type also has an overload for cursors, which Wilco does not give it.
    return { query: query.bind(null, client) as unknown as PostgresPoolClient['query'], release: client.release };
  }
  return new Kysely({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
}

/** A trip's statements leave in one write, and none waits for the answer to the one before. */
export async function withConnection<Result>(pool: pg.Pool, work: (trip: Trip) => Promise<Result>): Promise<Result> {
  const client = await pool.connect();
  const rowsOf = async ({ sql, runs }: Statement): Promise<unknown[]> =>
    (await Promise.all(runs.map((run) => query(client, sql, run)))).flatMap(({ rows }) => rows);
  try {
    return await work((statements) => {
      socketOf(client).cork();
      const answers = statements.map(rowsOf);
      socketOf(client).uncork();
      return Promise.all(answers);
    });
  } finally {
    client.release();
  }
}
