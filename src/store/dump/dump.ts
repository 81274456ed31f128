// A database's rows, apart from its engine. Nothing here names a table that is merely copied, so none can be forgotten.

export type Row = Record<string, string | number | Uint8Array | null>;

/** Some rows of one table. */
export interface Page {
  table: string;
  rows: Row[];
}

export interface Dump {
  /** The schema that the rows fit. */
  migrations: string[];
  pages: AsyncIterable<Page>;
}

/** Few, since a row may be a quarter of a MiB. */
export const PAGE_ROWS = 32;

/** Each engine has its own kind of index, so a dump says only which events are in it, by `rowid`. */
export const SEARCH_TABLE = 'event_search';
