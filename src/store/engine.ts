import type { Kysely, RawBuilder } from 'kysely';
import type { Schema } from './schema.ts';

export type Db = Kysely<Schema>;

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  name: 'sqlite' | 'postgres';
  writer: Db;
  reader: Db;
  /** The database's clock in Unix milliseconds, which all nodes share. */
  clock: RawBuilder<number>;
  /** What to store in `event_search.words` for these words. */
  searchable(words: string[]): RawBuilder<string>;
  /** Selects the rows of `event_search` that have all the words; the lowest `rank` is the best match. */
  search(words: string[]): { matches: RawBuilder<boolean>; rank: RawBuilder<number> };
  close(): Promise<void>;
}
