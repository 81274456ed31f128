// Gives one PostgreSQL database a clock that can be set, without touching the machine's.
import { runSql } from './database.ts';

/** Call this before a relay connects. Resolves to a function that sets how far the clock is ahead. */
export async function installSettableClock(database: string) {
  const statements = [
    'create schema test_clock',
    'create table test_clock.skew as select 0::bigint as ms',
    `create function test_clock.clock_timestamp() returns timestamptz language sql
       as $$ select pg_catalog.clock_timestamp() + ms * interval '1 millisecond' from test_clock.skew $$`,
    `alter database ${new URL(database).pathname.slice(1)} set search_path = public, test_clock, pg_catalog`,
  ];
  await runSql(database, statements.join(';'));
  return (ms: number) => runSql(database, `update test_clock.skew set ms = ${ms}`);
}
