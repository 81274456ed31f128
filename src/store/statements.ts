// The SQL of a batch. A trip to the database costs more than a small statement does, so they travel together.
import type { Compilable } from 'kysely';

/** It is run once for each list of parameters. */
export interface Statement {
  sql: string;
  runs: Array<readonly unknown[]>;
}

/** Runs statements in order, and gives each one's rows. In a transaction, none takes effect after one that fails. */
export type Trip = (statements: Statement[]) => Promise<unknown[][]>;

/** Statements whose text is the same for any number of rows, so that neither side has to work it out again. */
export interface Bulk {
  /** Ends `head`, a `select` or a `delete`, with the rows in which `column` has one of the values. */
  where(head: string, column: string, values: Array<string | number>): Statement;
  /** There is at least one row, and all have the same columns in the same order. */
  insert(table: string, rows: object[], onConflict?: string): Statement;
  index(texts: Array<{ seq: number; words: string }>): Statement;
}

export const plain = (sql: string, ...parameters: unknown[]): Statement => ({ sql, runs: [parameters] });

export function compiled(query: Compilable): Statement {
  const { sql, parameters } = query.compile();
  return { sql, runs: [parameters] };
}

export const columnsOf = ([first = {}]: object[]): string[] => Object.keys(first);
