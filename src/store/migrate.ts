// Kysely's migrator always opens its own transaction, but a restore must migrate in the transaction that loads its
// rows.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { type Kysely, sql } from 'kysely';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import type { Db, Engine } from './engine.ts';
import * as logAndLedger from './migrations/0001-log-and-ledger.ts';
import * as plainNames from './migrations/0002-plain-names.ts';
import * as steps from './migrations/0003-steps.ts';
import * as tasks from './migrations/0004-tasks.ts';
import * as usageAndReminders from './migrations/0005-usage-and-reminders.ts';
import * as invites from './migrations/0006-invites.ts';
import * as auditTrail from './migrations/0007-audit-trail.ts';
import * as tokens from './migrations/0008-tokens.ts';
import * as unreadIndexes from './migrations/0009-unread-indexes.ts';
import * as clockAndDamage from './migrations/0010-clock-and-damage.ts';
import * as smallerRows from './migrations/0011-smaller-rows.ts';
import * as retention from './migrations/0012-retention.ts';
import * as lookUpIndexes from './migrations/0013-look-up-indexes.ts';

interface Migration {
  up(db: Kysely<unknown>, engine: Engine['name']): Promise<void>;
}

/** A released migration never changes. Add a new migration at the end, with the next number. */
export const migrations: Record<string, Migration> = {
  '0001-log-and-ledger': logAndLedger,
  '0002-plain-names': plainNames,
  '0003-steps': steps,
  '0004-tasks': tasks,
  '0005-usage-and-reminders': usageAndReminders,
  '0006-invites': invites,
  '0007-audit-trail': auditTrail,
  '0008-tokens': tokens,
  '0009-unread-indexes': unreadIndexes,
  '0010-clock-and-damage': clockAndDamage,
  '0011-smaller-rows': smallerRows,
  '0012-retention': retention,
  '0013-look-up-indexes': lookUpIndexes,
};

/** The advisory lock's id. Any number works, as long as all nodes use the same. */
const LOCK_ID = 7447;

export const isNewer = (applied: string[]): boolean => applied.some((name) => !Object.hasOwn(migrations, name));

export async function tablesIn(db: Db, engine: Engine['name']): Promise<string[]> {
  const query =
    engine === 'sqlite'
      ? sql<{ name: string }>`select name from pragma_table_list
          where schema = 'main' and type <> 'shadow' and name not like 'sqlite%'`
      : sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`;
  return (await query.execute(db)).rows.map(({ name }) => name).sort();
}

/** The migrations that have been applied to a database. Throws if a newer Wilco has written to it. */
export async function appliedMigrations(db: Db, engine: Engine['name']): Promise<string[]> {
  if (!(await tablesIn(db, engine)).includes('migration')) return [];
  const { rows } = await sql<{ name: string }>`select name from migration order by name`.execute(db);
  const applied = rows.map(({ name }) => name);
  if (!isNewer(applied)) return applied;
  throw new WilcoError('conflict', 'The database was written by a newer Wilco. Upgrade Wilco to open it.');
}

/** In an encoding that lacks some characters, one emoji would fail its entire batch. SQL_ASCII accepts any bytes. */
async function checkEncoding(db: Db): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
  const fix = 'Run `createdb --encoding UTF8 --locale C --template template0 NAME` to create a database that can.';
  throw new WilcoError('user_error', `The database's encoding, ${encoding}, cannot store every character. ${fix}`);
}

/** Runs the wanted migrations that the database lacks, in the caller's transaction. */
export async function applyMigrations(db: Db, engine: Engine['name'], wanted = Object.keys(migrations)): Promise<void> {
  if (engine === 'postgres') {
    await checkEncoding(db);
    await sql`select pg_advisory_xact_lock(${LOCK_ID})`.execute(db);
  }
  await sql`create table if not exists migration (name text primary key, timestamp text not null)`.execute(db);
  const applied = await appliedMigrations(db, engine);
  for (const [name, { up }] of Object.entries(migrations)) {
    if (applied.includes(name) || !wanted.includes(name)) continue;
    await up(db as Kysely<unknown>, engine);
    await sql`insert into migration (name, timestamp) values (${name}, ${new Date().toISOString()})`.execute(db);
  }
}

/** Copies the database, to allow a downgrade. The copy gets its final name only once it is complete and on disk. */
async function copySqlite(db: Db, next: string): Promise<void> {
  const { rows } = await sql<{ file: string }>`select file from pragma_database_list where name = 'main'`.execute(db);
  const copy = `${rows[0]?.file}.before-${next.slice(0, 4)}`;
  const draft = `${copy}.tmp`;
  try {
    writeFileSync(draft, '', { mode: 0o600 });
    await sql`vacuum into ${draft}`.execute(db);
    renameSync(draft, copy);
  } catch (error) {
    rmSync(draft, { force: true });
    const why = `Cannot copy the database to ${copy} before upgrading it: ${messageOf(error)}.`;
    throw new WilcoError('error', `${why} The database is unchanged. Free some space on its disk, and start again.`, {
      cause: error,
    });
  }
}

export async function migrate({ writer, name, inLongTransaction }: Engine): Promise<void> {
  const applied = await appliedMigrations(writer, name);
  const next = Object.keys(migrations).find((it) => !applied.includes(it));
  if (next === undefined) return;
  if (name === 'sqlite' && applied.length > 0) await copySqlite(writer, next);
  await inLongTransaction((db) => applyMigrations(db, name));
}
