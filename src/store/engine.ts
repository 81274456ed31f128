import type { Kysely, RawBuilder } from 'kysely';
import type { Peers } from './cluster/peers.ts';
import type { Schema } from './schema.ts';
import type { BulkSql, RoundTrip } from './statements.ts';

export type Db = Kysely<Schema>;

/** A period in which no node could write. */
export interface Outage {
  began: number;
  ended: number;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  name: 'sqlite' | 'postgres';
  writer: Db;
  reader: Db;
  /** Gives `work` the writer's connection, once it is free. `work` must begin and end its own transaction. */
  withWriter<Result>(work: (roundTrip: RoundTrip) => Promise<Result>): Promise<Result>;
  /** For an upgrade or a restore, in which one statement may rewrite a whole table. Nothing else may be running. */
  inLongTransaction<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  /** Runs read statements outside any transaction. */
  lookUp: RoundTrip;
  /** All of `work`'s round trips read the same commit, which is at least as new as this call. */
  withSnapshot<Result>(work: (roundTrip: RoundTrip) => Promise<Result>): Promise<Result>;
  bulk: BulkSql;
  /** The database's clock in Unix milliseconds, which all nodes share. Null on SQLite, which has the relay's. */
  clock: RawBuilder<number | null>;
  /** A column of 64-digit ids as hex digits, and text as a value to compare with any id. See `sqlite-ids.ts`. */
  idAsText(column: string): RawBuilder<string>;
  textAsId(column: string): RawBuilder<string>;
  /** The other nodes. Only PostgreSQL has them. */
  peers?: Peers;
  /** What to store in `event_search.words` for these words. */
  searchable(words: string[]): RawBuilder<string>;
  /** Selects the rows of `event_search` that have all the words; the lowest `rank` is the best match. */
  search(words: string[]): { matches: RawBuilder<boolean>; rank: RawBuilder<number> };
  close(): Promise<void>;
}
