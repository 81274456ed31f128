import type { Kysely, RawBuilder } from 'kysely';
import type { Peers } from './cluster/peers.ts';
import type { Schema } from './schema.ts';
import type { Bulk, Trip } from './statements.ts';

export type Db = Kysely<Schema>;

/** A time in which no node could write. */
export interface Break {
  began: number;
  ended: number;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  name: 'sqlite' | 'postgres';
  writer: Db;
  reader: Db;
  /** Lends the writer's connection, for a transaction that `work` begins and ends. */
  withWriter<Result>(work: (trip: Trip) => Promise<Result>): Promise<Result>;
  /** Reads, outside any transaction. */
  lookUp: Trip;
  bulk: Bulk;
  /** The database's clock in Unix milliseconds, which all nodes share. */
  clock: RawBuilder<number>;
  /** The other nodes, where there can be any. */
  peers?: Peers;
  /** What to store in `event_search.words` for these words. */
  searchable(words: string[]): RawBuilder<string>;
  /** Selects the rows of `event_search` that have all the words; the lowest `rank` is the best match. */
  search(words: string[]): { matches: RawBuilder<boolean>; rank: RawBuilder<number> };
  close(): Promise<void>;
}
