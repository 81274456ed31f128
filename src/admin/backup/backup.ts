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
import { isBackup, linesOf } from './archive.ts';
import { type HeldKey, keysIn, readHomeFiles } from './home-files.ts';
import { type Tally, tallied } from './tally.ts';

export interface Backup extends Tally {
  file: string;
  bytes: number;
  keys: HeldKey[];
}

export interface BackupOptions {
  database: string;
  /** Whether an earlier backup of that name may be replaced. */
  force?: boolean;
  signal?: AbortSignal;
}

/** Either would else become a file of secrets that nobody expects. */
function pathOf(name: string): string {
  if (name !== '-' && !name.endsWith('/')) return expandPath(name);
  const [why, example] =
    name === '-'
      ? ['A backup is not written to standard output', 'all.wilco']
      : [`${name} names a folder`, `${name}all.wilco`];
  throw new WilcoError('user_error', `${why}. Give a file's name, like ${example}.`);
}

async function checkName(file: string, force: boolean): Promise<void> {
  if (!existsSync(`${dirname(file)}/`))
    throw new WilcoError('user_error', `There is no folder ${dirname(file)}. Make it, or give another name.`);
  if (!existsSync(file)) return;
  if (!statSync(file).isFile() || !(await isBackup(file)))
    throw new WilcoError('conflict', `${file} exists, and is not a backup. Give the name of a new file.`);
  if (!force) throw new WilcoError('conflict', `${file} exists. Give another name, or replace it with --force.`);
}

/** Writes the workspace and this home's keys to one private file, which has its name only once it is whole. */
export async function backUp(home: Home, name: string, options: BackupOptions): Promise<Backup> {
  const file = pathOf(name);
  const { database, force = false, signal } = options;
  const { relay, url, pubkey } = home.workspace();
  if (!relay)
    throw new WilcoError(
      'user_error',
      `This home joined ${url}, and has no relay. Run \`wilco backup\` where that is.`,
    );
  // Without it no restore could serve the workspace.
  home.key('relay');
  await checkName(file, force);

  const draft = `${file}.${process.pid}.tmp`;
  try {
    const written = await withSnapshot(database, async ({ workspace, migrations, ...snapshot }) => {
      if (workspace !== pubkey) return null;
      const where = { machine: hostname(), home: home.dir };
      const header = { version: manifest.version, migrations, workspace, takenAt: Date.now(), ...where };
      // After the snapshot has begun, so that every agent in it has its key here.
      const files = readHomeFiles(home);
      const { pages, tally } = tallied(snapshot.pages);
      const output = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true });
      await pipeline(linesOf(header, files, pages), createGzip({ level: 1 }), output, { signal });
      return { ...tally, keys: keysIn(files) };
    });
    if (!written) {
      const fix = 'Set `database` in config.yaml, or WILCO_DATABASE, as it is for the relay.';
      throw new WilcoError('user_error', `The database is missing, or does not hold this home's workspace. ${fix}`);
    }
    await checkName(file, force);
    renameSync(draft, file);
    syncFolder(dirname(file));
    return { file, bytes: statSync(file).size, ...written };
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof WilcoError) throw error;
    const why = messageOf(error);
    throw new WilcoError('error', `The backup failed, and ${file} was not written: ${why}.`, { cause: error });
  }
}
