// A database's rows, independent of its engine. Tables that are simply copied are not listed anywhere, so none can be
// forgotten.

export type Row = Record<string, string | number | Uint8Array | null>;

/** Some rows of one table. */
export interface Page {
  table: string;
  rows: Row[];
}

export interface Dump {
  /** The migrations that define the rows' schema. */
  migrations: string[];
  pages: AsyncIterable<Page>;
}

/** Small, because one row may be a quarter of a MiB. */
export const PAGE_ROWS = 32;

/** Each engine has its own kind of search index, so a dump lists only which events are indexed, by `rowid`. */
export const SEARCH_TABLE = 'event_search';
