// Names each statement, so that the server parses and plans it once. For a small query that is most of the work.
import type { PostgresPool, PostgresPoolClient } from 'kysely';
import type pg from 'pg';

/** A statement has a text for each length of its lists, and the server keeps each for as long as the connection lives. */
const MOST_PREPARED = 300;
const MOST_PARAMETERS = 100;

function prepared(client: pg.PoolClient): PostgresPoolClient {
  const names = new Map<string, string>();
  function query(text: string, values: unknown[]): Promise<pg.QueryResult> {
    const isWorthIt = values.length <= MOST_PARAMETERS && names.size < MOST_PREPARED && values.length > 0;
    if (isWorthIt && !names.has(text)) names.set(text, `s${names.size}`);
    return client.query({ name: names.get(text), text, values });
  }
  // Kysely's type also has an overload for cursors, which Wilco does not give it.
  return { query: query as unknown as PostgresPoolClient['query'], release: (destroy) => client.release(destroy) };
}

export function preparing(pool: pg.Pool): PostgresPool {
  const known = new WeakMap<pg.PoolClient, PostgresPoolClient>();
  return {
    async connect(): Promise<PostgresPoolClient> {
      const client = await pool.connect();
      if (!known.has(client)) known.set(client, prepared(client));
      return known.get(client) as PostgresPoolClient;
    },
    end: () => pool.end(),
  };
}
