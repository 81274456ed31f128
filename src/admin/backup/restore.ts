import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { writePrivate } from '../../home/files.ts';
import { Home } from '../../home/home.ts';
import { acquireLock } from '../../home/lock.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import type { AccessRecords } from '../../store/dump/access.ts';
import { loadDump } from '../../store/dump/load.ts';
import { isPostgres } from '../../store/store.ts';
import { prepareUndo } from '../undo.ts';
import { type BackupHeader, damagedBackupError, openArchive } from './archive.ts';
import { type BackupCounts, countRows } from './counts.ts';
import {
  BACKED_UP_PATHS,
  type BackupKey,
  fileGroupOf,
  listBackupKeys,
  mergeSettings,
  SETTINGS_FILE,
  WORKSPACE_FILE,
} from './home-files.ts';
import { findNewerState } from './newer-state.ts';
import { OLD_HOST_FILE, prepareLockOut } from './old-host.ts';
import { listRevivedAccess, type RevivedAccess } from './revived-access.ts';

const HOST_KEY_FILE = 'keys/host.key';

export interface RestoreResult extends BackupCounts, Pick<BackupHeader, 'workspace' | 'takenAt' | 'machine'> {
  /** The keys that are now in this home. */
  keys: BackupKey[];
  /** The agents that were not restored, and stay in the home that the backup came from. */
  agentsLeft: string[];
  /** The name of the host that stays there with them. */
  oldHost: string | null;
  access: RevivedAccess[];
  /** The newer home or database that `hadEnded` comes from. */
  comparedWith: string | null;
  /** Where the command saves the whole list as text. */
  accessFile: string;
}

export interface RestoreOptions {
  database: string;
  /** Whether to restore the host and its agents too. By default, only if their old home is known to be gone. */
  agents?: boolean;
  /** A home or a database with a later state of the workspace. */
  compare?: string;
}

/** This can be known only on the machine where the backup was made. */
const isHomeGone = ({ machine, home }: BackupHeader): boolean =>
  machine === hostname() && !existsSync(new Home(home).keyPath('host'));

/** A config.yaml is allowed, because that is how the user chooses a database. */
function checkEmpty(home: Home): void {
  const found = BACKED_UP_PATHS.find((path) => path !== SETTINGS_FILE && existsSync(home.path(path)));
  if (found === undefined) return;
  const fix =
    "Move that folder away, or set WILCO_HOME to a new one. Do not delete it: its keys may be newer than the backup's. " +
    'With `--compare FOLDER`, the restore names the keys and tokens that were replaced or revoked there.';
  throw new WilcoError('conflict', `${home.dir} is not empty: it has ${found}. ${fix}`);
}

/** Every path that a restore writes. */
function restoredPaths(home: Home, database: string): string[] {
  const sqlite = isPostgres(database) ? [] : ['', '-wal', '-shm'].map((suffix) => database + suffix);
  return [...sqlite, ...[...BACKED_UP_PATHS, OLD_HOST_FILE, 'keys', 'run'].map((path) => home.path(path))];
}

/** Restores a backup into an empty home and an empty database. If that fails, both stay empty. */
export async function restore(
  home: Home,
  file: string,
  { database, agents, compare }: RestoreOptions,
): Promise<RestoreResult> {
  checkEmpty(home);
  const { header, files, ...archive } = await openArchive(file);
  const newer = await findNewerState(header, compare);
  const withHost = agents ?? isHomeGone(header);
  const isWanted = ({ path }: { path: string }): boolean => withHost || fileGroupOf(path) === 'workspace';
  const textOf = (wanted: string): string => files.find(({ path }) => path === wanted)?.text ?? '';
  const findLeftHostKey = (): Key | undefined =>
    withHost || !textOf(HOST_KEY_FILE) ? undefined : Key.parse(textOf(HOST_KEY_FILE), `The host's key in ${file}`);
  const { pages, counts } = countRows(archive.pages);

  const undo = prepareUndo(home, restoredPaths(home, database));
  // The lock blocks a second restore, and `wilco up`, which would create a new workspace here.
  const unlock = acquireLock(home, 'keeper');
  let records: AccessRecords;
  try {
    const restored = { type: 'workspace_restored', machine: hostname(), backupTakenAt: header.takenAt } as const;
    records = await loadDump(database, { migrations: header.migrations, pages }, restored, () => {
      if (!textOf(WORKSPACE_FILE) || !textOf('keys/relay.key'))
        throw damagedBackupError(file, "it lacks the workspace's key");
      for (const { path, text } of files.filter(isWanted))
        if (path !== WORKSPACE_FILE && path !== SETTINGS_FILE) writePrivate(home.path(path), text);
      const leftKey = findLeftHostKey();
      if (leftKey) prepareLockOut(home, header.workspace, leftKey);
    });
  } catch (error) {
    unlock();
    undo();
    if (error instanceof WilcoError) throw error;
    const reason = messageOf(error);
    throw new WilcoError('error', `The restore failed, and nothing was changed: ${reason}.`, { cause: error });
  }
  if (textOf(SETTINGS_FILE)) writePrivate(home.path(SETTINGS_FILE), mergeSettings(home, textOf(SETTINGS_FILE)));
  // Written last, because `wilco up` serves any home that has this file.
  writePrivate(home.path(WORKSPACE_FILE), textOf(WORKSPACE_FILE));
  unlock();

  const { workspace, takenAt, machine } = header;
  const skippedKeys = listBackupKeys(files.filter((it) => !isWanted(it)));
  const agentsLeft = skippedKeys.flatMap(({ type, name }) => (type === 'agent' && name) || []);
  return {
    ...{ workspace, takenAt, machine, ...counts, keys: listBackupKeys(files.filter(isWanted)), agentsLeft },
    oldHost: records.directory.admitted(findLeftHostKey()?.pubkey ?? '')?.name ?? null,
    access: listRevivedAccess(records, newer?.records ?? null, Date.now()),
    comparedWith: newer?.source ?? null,
    accessFile: home.path('restored-access.txt'),
  };
}
