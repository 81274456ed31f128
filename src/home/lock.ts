// One keeper, one relay and one host a home. The lock is the kernel's, so it ends with its process however that dies.
// Node has no call for file locks, so an empty SQLite database takes one for us.
import { existsSync, mkdirSync } from 'node:fs';
import Database from 'better-sqlite3';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';

/** In the order in which they are ended. */
export const partNames = ['keeper', 'host', 'relay'] as const;
export type PartName = (typeof partNames)[number];

const holderSchema = z.object({
  pid: z.int().positive(),
  /** Whether a keeper started it. */
  kept: z.boolean(),
});
export type Holder = z.infer<typeof holderSchema>;

/** Outlasts the instant for which `holderOf` touches a lock. */
const PATIENCE_MS = 300;

/** A database that is garbage-collected closes, and would give up its lock. */
const held = new Set<Database.Database>();

const lockPath = (home: Home, part: PartName): string => home.path('run', `${part}.lock`);
const holderPath = (home: Home, part: PartName): string => home.path('run', `${part}.json`);
const isBusy = (error: unknown): boolean => error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY';

/** The living process that runs this part of the home, if there is one. */
export function holderOf(home: Home, part: PartName): Holder | undefined {
  if (!existsSync(lockPath(home, part))) return undefined;
  const lock = new Database(lockPath(home, part), { timeout: 0 });
  try {
    lock.pragma('user_version');
    return undefined;
  } catch (error) {
    if (!isBusy(error)) throw error;
    return readJson(holderPath(home, part), holderSchema);
  } finally {
    lock.close();
  }
}

export function alreadyRunning(home: Home, part: PartName, holder: Holder | undefined): WilcoError {
  const what = part === 'keeper' ? 'Wilco' : `A ${part}`;
  const pid = holder ? ` (pid ${holder.pid})` : '';
  const fix = '`wilco status` shows it, and `wilco down` ends it.';
  return new WilcoError('conflict', `${what} is already running in ${home.dir}${pid}. ${fix}`);
}

/** Makes this process the home's only such part, until it exits or calls what is returned. */
export function takeLock(home: Home, part: PartName, kept = false): () => void {
  mkdirSync(home.path('run'), { recursive: true, mode: 0o700 });
  const lock = new Database(lockPath(home, part), { timeout: PATIENCE_MS });
  try {
    // The first step keeps rivals out, and only the last shows to `holderOf`, which so never reads an old pid.
    lock.exec('pragma journal_mode = memory; begin immediate');
    writeJson(holderPath(home, part), { pid: process.pid, kept } satisfies Holder);
    lock.exec('pragma locking_mode = exclusive; pragma user_version = 1; commit');
    held.add(lock);
    return () => void held.delete(lock.close());
  } catch (error) {
    lock.close();
    throw isBusy(error) ? alreadyRunning(home, part, holderOf(home, part)) : error;
  }
}
