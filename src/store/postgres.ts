import { sql } from 'kysely';
import { Peers } from './cluster/peers.ts';
import { Pools } from './cluster/pools.ts';
import { kyselyOn, withConnection, withSnapshot } from './cluster/prepared-statements.ts';
import type { Engine } from './engine.ts';
import type { Schema } from './schema.ts';
import { type BulkSql, columnsOf, rawStatement } from './statements.ts';

const withBytea = (_: string, value: unknown): unknown =>
  value instanceof Uint8Array ? `\\x${Buffer.from(value).toString('hex')}` : value;

/** All the rows go in one parameter. */
const bulk: BulkSql = {
  where: (head, column, values) => rawStatement(`${head} where ${column} = any($1)`, values),
  insert(table, rows, onConflict = '') {
    const columns = columnsOf(rows);
    const given = `select ${columns} from json_populate_recordset(null::${table}, $1)`;
    return rawStatement(`insert into ${table} (${columns}) ${given} ${onConflict}`, JSON.stringify(rows, withBytea));
  },
  index: (texts) =>
    rawStatement(
      `insert into event_search select seq, to_tsvector('simple', words)
        from json_to_recordset($1) as given(seq bigint, words text)`,
      JSON.stringify(texts),
    ),
};

export function openPostgres(url: string, onError: (error: Error) => void, queryTimeoutMs?: number): Engine {
  const pools = new Pools(url, onError, queryTimeoutMs);
  const [writing, reading] = [pools.open('writer', 1), pools.open('reader', 6)];
  const [writer, reader] = [kyselyOn<Schema>(writing), kyselyOn<Schema>(reading)];
  const clock = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`;
  const peers = new Peers(pools, { reader, clock }, onError);
  return {
    name: 'postgres',
    writer,
    reader,
    withWriter: (work) => withConnection(writing, work),
    inLongTransaction: (work) => pools.withoutTimeout(() => writer.transaction().execute(work)),
    lookUp: (statements) => withConnection(reading, (roundTrip) => roundTrip(statements)),
    withSnapshot: (work) => withSnapshot(reading, work),
    bulk,
    clock,
    idAsText: sql.ref,
    textAsId: sql.ref,
    peers,
    searchable: (words) => sql<string>`to_tsvector('simple', ${words.join(' ')})`,
    search(words) {
      const query = sql`plainto_tsquery('simple', ${words.join(' ')})`;
      // 1: a match in a short text counts for more, as it does in FTS5.
      return { matches: sql<boolean>`words @@ ${query}`, rank: sql<number>`-ts_rank(words, ${query}, 1)` };
    },
    close: () => peers.close(() => Promise.all([reading.end(), writing.end()])),
  };
}
