// A home has at most one keeper, one relay and one host. The kernel holds each lock, so it is released however its
// process dies. Node has no API for file locks, so an empty SQLite database takes the lock for us.
import { existsSync, mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';

/** In the order in which they are stopped. */
export const processNames = ['keeper', 'host', 'relay'] as const;
export type ProcessName = (typeof processNames)[number];

const holderSchema = z.object({
  pid: z.int().positive(),
  /** Whether a keeper started the process. */
  kept: z.boolean(),
});
export type LockHolder = z.infer<typeof holderSchema>;

/** Longer than the moment for which `findLockHolder` touches a lock. */
const LOCK_TIMEOUT_MS = 300;
const LOCK_POLL_MS = 50;

/** Keeps the databases referenced. Otherwise garbage collection would close one and release its lock. */
const heldLocks = new Set<Database.Database>();

const lockPath = (home: Home, name: ProcessName): string => home.path('run', `${name}.lock`);
const holderPath = (home: Home, name: ProcessName): string => home.path('run', `${name}.json`);
const isBusy = (error: unknown): boolean => error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY';

/** The running process that holds this lock, if any. */
export function findLockHolder(home: Home, name: ProcessName): LockHolder | undefined {
  if (!existsSync(lockPath(home, name))) return undefined;
  const lock = new Database(lockPath(home, name), { timeout: 0 });
  try {
    lock.pragma('user_version');
    return undefined;
  } catch (error) {
    if (!isBusy(error)) throw error;
    return readJson(holderPath(home, name), holderSchema);
  } finally {
    lock.close();
  }
}

export function alreadyRunningError(home: Home, name: ProcessName, holder: LockHolder | undefined): WilcoError {
  const subject = name === 'keeper' ? 'Wilco' : `A ${name}`;
  const pid = holder ? ` (pid ${holder.pid})` : '';
  const fix = 'Run `wilco status` to see it, or `wilco down` to stop it.';
  return new WilcoError('conflict', `${subject} is already running in ${home.dir}${pid}. ${fix}`);
}

/** Makes this process the home's only keeper, relay or host, until it exits or calls the returned function. */
export function acquireLock(home: Home, name: ProcessName, hasKeeper = false): () => void {
  mkdirSync(home.path('run'), { recursive: true, mode: 0o700 });
  const lock = new Database(lockPath(home, name), { timeout: LOCK_TIMEOUT_MS });
  try {
    // The first step blocks other processes. `findLockHolder` sees the lock only after the last, so it never reads a
    // stale pid.
    lock.exec('pragma journal_mode = memory; begin immediate');
    writeJson(holderPath(home, name), { pid: process.pid, kept: hasKeeper } satisfies LockHolder);
    lock.exec('pragma locking_mode = exclusive; pragma user_version = 1; commit');
    heldLocks.add(lock);
    return () => void heldLocks.delete(lock.close());
  } catch (error) {
    lock.close();
    throw isBusy(error) ? alreadyRunningError(home, name, findLockHolder(home, name)) : error;
  }
}

/** Runs `change` while no other process swaps one of this home's keys. It must be brief, since the others block. */
export function withKeyLock<Result>(home: Home, change: () => Result): Result {
  mkdirSync(home.path('run'), { recursive: true, mode: 0o700 });
  const lock = new Database(home.path('run', 'identity.lock'));
  try {
    lock.exec('pragma journal_mode = memory; begin immediate');
    return change();
  } finally {
    lock.close();
  }
}

/** Runs `change` while nothing else replaces this home's host key. It waits for the relay, so others poll for the lock. */
export async function withHostKeyLock<Result>(home: Home, change: () => Promise<Result>): Promise<Result> {
  mkdirSync(home.path('run'), { recursive: true, mode: 0o700 });
  const lock = new Database(home.path('run', 'host-key.lock'), { timeout: 0 });
  const tryLock = (): boolean => {
    try {
      lock.exec('pragma journal_mode = memory; begin immediate');
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  };
  try {
    while (!tryLock()) await sleep(LOCK_POLL_MS);
    return await change();
  } finally {
    lock.close();
  }
}
