// The statements for the single row of `log_head`. Every batch and every sweep uses them, so they are compiled once.
import type { Engine } from './engine.ts';
import type { Head } from './schema.ts';
import { compileStatement, rawStatement, type Statement } from './statements.ts';

/** Listed by name, because PostgreSQL refuses a prepared `select *` once a newer node has added a column. */
export const HEAD_COLUMNS = [
  'workspace',
  'log_id',
  'seq',
  'version',
  'directory_version',
  'written_at',
  'clock_jumps',
] as const;

/** `now` is the database's clock, if it has its own. */
export type HeadWithClock = Head & { now: number | null };

export interface HeadSql {
  begin: Statement;
  /** This lock orders the log. On SQLite `begin` has taken it already. */
  lock: Statement;
  read: Statement;
  move(to: Omit<Head, 'workspace' | 'log_id'>): Statement;
}

export function headSql({ name, writer, clock }: Engine): HeadSql {
  const row = writer.selectFrom('log_head').select(HEAD_COLUMNS);
  const locked = name === 'postgres' ? row.forUpdate() : row;
  const moving = { seq: 0, version: 0, directory_version: 0, written_at: 0, clock_jumps: 0 };
  const { sql } = writer.updateTable('log_head').set(moving).compile();
  return {
    begin: rawStatement(name === 'postgres' ? 'begin' : 'begin immediate'),
    // The outer query reads the clock, so the time is taken after any wait for the lock.
    lock: compileStatement(writer.selectFrom(locked.as('head')).selectAll().select(clock.as('now'))),
    read: compileStatement(row.select(clock.as('now'))),
    move: (to) => rawStatement(sql, to.seq, to.version, to.directory_version, to.written_at, to.clock_jumps),
  };
}
