import { sql } from 'kysely';
import { Peers } from './cluster/peers.ts';
import { Pools } from './cluster/pools.ts';
import type { Engine } from './engine.ts';
import type { Schema } from './schema.ts';

export function openPostgres(url: string, onError: (error: Error) => void): Engine {
  const pools = new Pools(url, onError);
  const [writer, reader] = [pools.open<Schema>('writer', 1), pools.open<Schema>('reader', 6)];
  const clock = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`;
  const peers = new Peers(pools, { reader, clock }, onError);
  return {
    name: 'postgres',
    writer,
    reader,
    clock,
    peers,
    searchable: (words) => sql<string>`to_tsvector('simple', ${words.join(' ')})`,
    search(words) {
      const query = sql`plainto_tsquery('simple', ${words.join(' ')})`;
      // 1: a match in a short text counts for more, as it does in FTS5.
      return { matches: sql<boolean>`words @@ ${query}`, rank: sql<number>`-ts_rank(words, ${query}, 1)` };
    },
    close: () => peers.close(() => Promise.all([reader.destroy(), writer.destroy()])),
  };
}
