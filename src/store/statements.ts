// The SQL of a batch. A round trip to the database costs more than a small statement, so statements are sent together.
import type { Compilable } from 'kysely';

/** `sql` is run once for each list of parameters in `runs`. */
export interface Statement {
  sql: string;
  runs: Array<readonly unknown[]>;
}

/** Runs statements in order, and returns the rows of each. In a transaction, nothing after a failure takes effect. */
export type RoundTrip = (statements: Statement[]) => Promise<unknown[][]>;

/** Builds statements whose text is the same for any number of rows, so that they are compiled and planned only once. */
export interface BulkSql {
  /** Completes `head`, a `select` or a `delete`, with a condition that `column` has one of the values. */
  where(head: string, column: string, values: Array<string | number>): Statement;
  /** There is at least one row, and all have the same columns in the same order. */
  insert(table: string, rows: object[], onConflict?: string): Statement;
  index(texts: Array<{ seq: number; words: string }>): Statement;
}

export const rawStatement = (sql: string, ...parameters: unknown[]): Statement => ({ sql, runs: [parameters] });

export function compileStatement(query: Compilable): Statement {
  const { sql, parameters } = query.compile();
  return { sql, runs: [parameters] };
}

export const columnsOf = ([first = {}]: object[]): string[] => Object.keys(first);
