import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { SECOND } from '../protocol/time.ts';
import type { Db, Engine } from './engine.ts';

function connect(url: string, max: number, onError: (error: Error) => void): Db {
  // Sequence numbers and times fit in a double.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    max,
    types,
    connectionTimeoutMillis: 10 * SECOND,
    query_timeout: 60 * SECOND,
    // Set explicitly, since an OK must follow the flush whatever the server's default is.
    options: '-c synchronous_commit=on',
  });
  // Without these listeners a dropped connection would end the process. Queries on it fail by themselves.
  pool.on('error', onError);
  pool.on('connect', (client) => client.on('error', onError));
  return new Kysely({ dialect: new PostgresDialect({ pool }) });
}

export function openPostgres(url: string, onError: (error: Error) => void): Engine {
  const [writer, reader] = [connect(url, 1, onError), connect(url, 4, onError)];
  return {
    name: 'postgres',
    writer,
    reader,
    clock: sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    searchable: (words) => sql<string>`to_tsvector('simple', ${words.join(' ')})`,
    search(words) {
      const query = sql`plainto_tsquery('simple', ${words.join(' ')})`;
      // 1: a match in a short text counts for more, as it does in FTS5.
      return { matches: sql<boolean>`words @@ ${query}`, rank: sql<number>`-ts_rank(words, ${query}, 1)` };
    },
    async close(): Promise<void> {
      await Promise.all([reader.destroy(), writer.destroy()]);
    },
  };
}
