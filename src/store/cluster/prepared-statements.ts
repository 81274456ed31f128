// Names each statement, so that the server parses and plans it once. For a small query that is most of the work.
import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import type pg from 'pg';
import { type RoundTrip, rawStatement, type Statement } from '../statements.ts';
import { socketOf } from './pools.ts';

/** Each list length gives a different statement, and the server keeps every statement until the connection closes. */
const MAX_PREPARED = 300;
const MAX_PARAMETERS = 100;

const preparedNames = new WeakMap<pg.PoolClient, Map<string, string>>();

function query(client: pg.PoolClient, text: string, values: readonly unknown[]): Promise<pg.QueryResult> {
  const names = preparedNames.get(client) ?? new Map<string, string>();
  const shouldPrepare = values.length <= MAX_PARAMETERS && (values.length > 0 || text.startsWith('select'));
  if (shouldPrepare && names.size < MAX_PREPARED && !names.has(text))
    preparedNames.set(client, names.set(text, `s${names.size}`));
  return client.query({ name: names.get(text), text, values: [...values] });
}

export function kyselyOn<Tables>(pool: pg.Pool): Kysely<Tables> {
  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect();
    // Kysely's type also has an overload for cursors, which Wilco does not use.
    return { query: query.bind(null, client) as unknown as PostgresPoolClient['query'], release: client.release };
  }
  return new Kysely({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
}

function sendTogether(client: pg.PoolClient, statements: Statement[]): Promise<unknown[][]> {
  const rowsOf = async ({ sql, runs }: Statement): Promise<unknown[]> =>
    (await Promise.all(runs.map((run) => query(client, sql, run)))).flatMap(({ rows }) => rows);
  socketOf(client).cork();
  const answers = statements.map(rowsOf);
  socketOf(client).uncork();
  return Promise.all(answers);
}

/** Pipelines the statements of each round trip: they are sent in one write, without waiting for replies in between. */
export async function withConnection<Result>(
  pool: pg.Pool,
  work: (roundTrip: RoundTrip) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  try {
    return await work((statements) => sendTogether(client, statements));
  } finally {
    client.release();
  }
}

const BEGIN_SNAPSHOT = [
  rawStatement('begin isolation level repeatable read read only'),
  // A node that froze in a transaction would block migrations and vacuuming.
  rawStatement("set local idle_in_transaction_session_timeout = '30s'"),
];

/** Like `withConnection`, in a read-only transaction. Many reads need no round trip, and those take no connection. */
export async function withSnapshot<Result>(
  pool: pg.Pool,
  work: (roundTrip: RoundTrip) => Promise<Result>,
): Promise<Result> {
  let client: pg.PoolClient | undefined;
  try {
    return await work(async (statements) => {
      if (client) return sendTogether(client, statements);
      client = await pool.connect();
      return (await sendTogether(client, [...BEGIN_SNAPSHOT, ...statements])).slice(BEGIN_SNAPSHOT.length);
    });
  } finally {
    // Nobody waits for this. If it fails, the pool drops the connection.
    const used = client;
    void used?.query('rollback').then(() => used.release(), used.release);
  }
}
