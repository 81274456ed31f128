import { createWriteStream, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import manifest from '../../../package.json' with { type: 'json' };
import { syncFolder } from '../../home/files.ts';
import { expandPath, type Home } from '../../home/home.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { withSnapshot } from '../../store/dump/snapshot.ts';
import { encodeArchive, isBackup } from './archive.ts';
import { type BackupCounts, countRows } from './counts.ts';
import { type BackupKey, listBackupKeys, readHomeFiles } from './home-files.ts';

export interface BackupResult extends BackupCounts {
  file: string;
  bytes: number;
  keys: BackupKey[];
}

export interface BackupOptions {
  database: string;
  /** Whether to overwrite an existing backup with the same name. */
  force?: boolean;
  signal?: AbortSignal;
}

/** Rejects `-` and folder names. Otherwise either would become a file of secrets that nobody expects. */
function resolveBackupPath(name: string): string {
  if (name !== '-' && !name.endsWith('/')) return expandPath(name);
  const [reason, example] =
    name === '-'
      ? ['A backup cannot be written to standard output', 'all.wilco']
      : [`${name} is a folder name`, `${name}all.wilco`];
  throw new WilcoError('user_error', `${reason}. Give a file name, like ${example}.`);
}

async function checkDestination(file: string, force: boolean): Promise<void> {
  if (!existsSync(`${dirname(file)}/`))
    throw new WilcoError('user_error', `There is no folder ${dirname(file)}. Create it, or choose another path.`);
  if (!existsSync(file)) return;
  if (!statSync(file).isFile() || !(await isBackup(file)))
    throw new WilcoError('conflict', `${file} exists, and is not a backup. Give the name of a new file.`);
  if (!force) throw new WilcoError('conflict', `${file} exists. Give another name, or replace it with --force.`);
}

/** Writes the workspace and this home's keys to one private file, which gets its final name only once complete. */
export async function backUp(home: Home, name: string, options: BackupOptions): Promise<BackupResult> {
  const file = resolveBackupPath(name);
  const { database, force = false, signal } = options;
  const { relay, url, pubkey } = home.workspace();
  if (!relay)
    throw new WilcoError(
      'user_error',
      `This home joined ${url}, and has no relay. Run \`wilco backup\` on the machine that runs the relay.`,
    );
  // Throws if the relay's key is missing. A restored workspace could not be served without it.
  home.key('relay');
  await checkDestination(file, force);

  const tempFile = `${file}.${process.pid}.tmp`;
  try {
    const written = await withSnapshot(database, async ({ workspace, migrations, ...snapshot }) => {
      if (workspace !== pubkey) return null;
      const header = {
        version: manifest.version,
        migrations,
        workspace,
        takenAt: Date.now(),
        machine: hostname(),
        home: home.dir,
      };
      // Read after the snapshot has begun, so that the key of every agent in the snapshot is included.
      const files = readHomeFiles(home);
      const { pages, counts } = countRows(snapshot.pages);
      const output = createWriteStream(tempFile, { flags: 'wx', mode: 0o600, flush: true });
      await pipeline(encodeArchive(header, files, pages), createGzip({ level: 1 }), output, { signal });
      return { ...counts, keys: listBackupKeys(files) };
    });
    if (!written) {
      const fix = 'Set `database` in config.yaml, or WILCO_DATABASE, to the value that the relay uses.';
      throw new WilcoError('user_error', `The database is missing, or does not hold this home's workspace. ${fix}`);
    }
    await checkDestination(file, force);
    renameSync(tempFile, file);
    syncFolder(dirname(file));
    return { file, bytes: statSync(file).size, ...written };
  } catch (error) {
    rmSync(tempFile, { force: true });
    if (error instanceof WilcoError) throw error;
    const reason = messageOf(error);
    throw new WilcoError('error', `The backup failed, and ${file} was not written: ${reason}.`, { cause: error });
  }
}
