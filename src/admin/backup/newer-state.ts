// The home or database that a restore takes the place of. It is only read.
import { existsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { expandPath, Home } from '../../home/home.ts';
import { readSettings } from '../../home/settings.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { AccessRecords } from '../../store/dump/access.ts';
import { readAccessRecords } from '../../store/dump/snapshot.ts';
import { isPostgres } from '../../store/store.ts';
import type { BackupHeader } from './archive.ts';

export interface NewerState {
  /** For messages. It is never a URL, which may contain a password. */
  source: string;
  records: AccessRecords;
}

async function read(place: string, workspace: string): Promise<NewerState> {
  const source = isPostgres(place) ? 'the PostgreSQL database' : expandPath(place);
  const refuse = (reason: string): WilcoError =>
    new WilcoError(
      'user_error',
      `Cannot compare the backup with ${source}: ${reason}. Check --compare, or leave it out.`,
    );
  try {
    const path = isPostgres(place) ? place : source;
    const isHome = !isPostgres(path) && existsSync(path) && statSync(path).isDirectory();
    const records = await readAccessRecords(isHome ? readSettings(new Home(path), {}).database : path);
    if (records?.workspace === workspace) return { source, records };
  } catch (error) {
    throw refuse(messageOf(error));
  }
  throw refuse("it does not hold this backup's workspace");
}

/** `named` is a home or a database. Without it, the home that made the backup is used, if that can still be read. */
export async function findNewerState(header: BackupHeader, named: string | undefined): Promise<NewerState | null> {
  if (named !== undefined) return read(named, header.workspace);
  if (header.machine !== hostname()) return null;
  // A lost or damaged database is the usual reason for a restore.
  return read(header.home, header.workspace).catch(() => null);
}
