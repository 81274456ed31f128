// The statements about the one row of `log_head`, which every batch and every sweep uses, compiled once.
import type { Engine } from './engine.ts';
import type { Head } from './schema.ts';
import { compiled, plain, type Statement } from './statements.ts';

/** Named, since PostgreSQL refuses a prepared `*` once a newer node has added a column. */
export const HEAD_COLUMNS = ['workspace', 'log_id', 'seq', 'version', 'directory_version'] as const;

/** With the database's clock. */
export type Stamped = Head & { now: number };

export interface HeadSql {
  begin: Statement;
  /** This lock is what orders the log. On SQLite `begin` has taken it already. */
  lock: Statement;
  read: Statement;
  move(to: Pick<Head, 'seq' | 'version' | 'directory_version'>): Statement;
}

export function headSql({ name, writer, clock }: Engine): HeadSql {
  const row = writer.selectFrom('log_head').select(HEAD_COLUMNS);
  const locked = name === 'postgres' ? row.forUpdate() : row;
  const { sql } = writer.updateTable('log_head').set({ seq: 0, version: 0, directory_version: 0 }).compile();
  return {
    begin: plain(name === 'postgres' ? 'begin' : 'begin immediate'),
    // The clock is read outside, and so after any wait for the lock.
    lock: compiled(writer.selectFrom(locked.as('head')).selectAll().select(clock.as('now'))),
    read: compiled(row.select(clock.as('now'))),
    move: ({ seq, version, directory_version }) => plain(sql, seq, version, directory_version),
  };
}
