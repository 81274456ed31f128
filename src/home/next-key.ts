// The key that is about to replace this home's. It is on disk before the relay hears of it, so no crash can lose it.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { hex64 } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';
import { findIntactKey } from './identity.ts';
import { withKeyLock } from './lock.ts';

const fileSchema = z.object({
  type: z.enum(['rotate', 'recover', 'reset']),
  workspace: hex64,
  /** The relay's address, unless it is the one that the home has. */
  url: z.string().nullable(),
  /** The home's key when the change began. */
  replaces: hex64.nullable(),
  startedAt: z.number(),
  nsec: z.string(),
});

export interface NextKey extends Omit<z.infer<typeof fileSchema>, 'nsec'> {
  key: Key;
}

export function findNextKey(home: Home): NextKey | undefined {
  const saved = readJson(home.nextKeyPath(), fileSchema);
  if (!saved) return undefined;
  const { nsec, ...change } = saved;
  return { ...change, key: Key.parse(nsec, home.nextKeyPath()) };
}

function unfinishedChangeError(home: Home, { url }: NextKey): WilcoError {
  const problem = `An earlier change of key, at ${url ?? home.workspace().url}, has not finished.`;
  const fix = `Run that command again. To give it up, delete ${home.nextKeyPath()}.`;
  return new WilcoError('conflict', `${problem} ${fix}`);
}

/** The key of an unfinished change is used again, since its request may yet arrive. So two runs at once agree. */
export function reserveNextKey(home: Home, change: Pick<NextKey, 'type' | 'workspace' | 'url'>): NextKey {
  return withKeyLock(home, () => {
    const replaces = findIntactKey(home)?.pubkey ?? null;
    const saved = findNextKey(home);
    const unfinished = saved?.key.pubkey === replaces ? undefined : saved;
    // The server at another address may be an impostor, and may have been sent that key's secret as a sealed key.
    if (unfinished && (unfinished.workspace !== change.workspace || unfinished.url !== change.url))
      throw unfinishedChangeError(home, unfinished);
    const key = unfinished?.key ?? Key.generate();
    const fields = { ...change, replaces, startedAt: Date.now() };
    writeJson(home.nextKeyPath(), { ...fields, nsec: key.exportNsec() });
    return { ...fields, key };
  });
}

/** Runs `save`, unless this process was overtaken by a later change, whose key must not be overwritten. */
export function swapInNextKey(home: Home, { key, replaces }: NextKey, save: () => void): void {
  withKeyLock(home, () => {
    const isLatest = findNextKey(home)?.key.pubkey === key.pubkey;
    if (isLatest || (findIntactKey(home)?.pubkey ?? null) === replaces) save();
  });
}

/** Leaves the file alone if another run has reserved a key since, even the same key. */
export function removeNextKey(home: Home, { key, startedAt }: NextKey): void {
  withKeyLock(home, () => {
    const saved = findNextKey(home);
    if (saved?.key.pubkey !== key.pubkey) return;
    if (saved.startedAt === startedAt || findIntactKey(home)?.pubkey === key.pubkey) rmSync(home.nextKeyPath());
  });
}
