import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { writePrivate } from '../../home/files.ts';
import { Home } from '../../home/home.ts';
import { takeLock } from '../../home/lock.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { loadDump } from '../../store/dump/load.ts';
import { isPostgres } from '../../store/store.ts';
import { checkpoint } from '../undo.ts';
import { damaged, type Header, openArchive } from './archive.ts';
import { type HeldKey, keysIn, mergeSettings, partOf, SAVED, SETTINGS, WORKSPACE } from './home-files.ts';
import { type Tally, tallied } from './tally.ts';

export interface Restored extends Tally, Pick<Header, 'workspace' | 'takenAt' | 'machine'> {
  /** The keys that are now in this home. */
  keys: HeldKey[];
  /** The agents that were not restored, and stay in the home that the backup came from. */
  agentsLeft: string[];
}

export interface RestoreOptions {
  database: string;
  /** Whether to restore the host and its agents too. By default, only if their old home is known to be gone. */
  agents?: boolean;
}

/** This can be known only on the machine where the backup was made. */
const isHomeGone = ({ machine, home }: Header): boolean =>
  machine === hostname() && !existsSync(new Home(home).keyPath('host'));

/** A config.yaml is allowed, because that is how the user chooses a database. */
function checkEmpty(home: Home): void {
  const found = SAVED.find((path) => path !== SETTINGS && existsSync(home.path(path)));
  if (found === undefined) return;
  const fix = 'Move that folder away, or set WILCO_HOME to a new one.';
  throw new WilcoError('conflict', `${home.dir} is not empty: it has ${found}. ${fix}`);
}

/** Every path that a restore writes. */
function restoredPaths(home: Home, database: string): string[] {
  const sqlite = isPostgres(database) ? [] : ['', '-wal', '-shm'].map((suffix) => database + suffix);
  return [...sqlite, ...[...SAVED, 'keys', 'run'].map((path) => home.path(path))];
}

/** Restores a backup into an empty home and an empty database. If that fails, both stay empty. */
export async function restore(home: Home, file: string, { database, agents }: RestoreOptions): Promise<Restored> {
  checkEmpty(home);
  const { header, files, ...archive } = await openArchive(file);
  const withHost = agents ?? isHomeGone(header);
  const isWanted = ({ path }: { path: string }): boolean => withHost || partOf(path) === 'workspace';
  const textOf = (wanted: string): string => files.find(({ path }) => path === wanted)?.text ?? '';
  const { pages, tally } = tallied(archive.pages);

  const undo = checkpoint(home, restoredPaths(home, database));
  // The lock blocks a second restore, and `wilco up`, which would create a new workspace here.
  const unlock = takeLock(home, 'keeper');
  try {
    await loadDump(database, { migrations: header.migrations, pages }, () => {
      if (!textOf(WORKSPACE) || !textOf('keys/relay.key')) throw damaged(file, "it lacks the workspace's key");
      for (const { path, text } of files.filter(isWanted))
        if (path !== WORKSPACE && path !== SETTINGS) writePrivate(home.path(path), text);
    });
  } catch (error) {
    unlock();
    undo();
    if (error instanceof WilcoError) throw error;
    const reason = messageOf(error);
    throw new WilcoError('error', `The restore failed, and nothing was changed: ${reason}.`, { cause: error });
  }
  if (textOf(SETTINGS)) writePrivate(home.path(SETTINGS), mergeSettings(home, textOf(SETTINGS)));
  // Written last, because `wilco up` serves any home that has this file.
  writePrivate(home.path(WORKSPACE), textOf(WORKSPACE));
  unlock();

  const { workspace, takenAt, machine } = header;
  const skippedKeys = keysIn(files.filter((it) => !isWanted(it)));
  const agentsLeft = skippedKeys.flatMap(({ type, name }) => (type === 'agent' && name) || []);
  return { workspace, takenAt, machine, ...tally, keys: keysIn(files.filter(isWanted)), agentsLeft };
}
