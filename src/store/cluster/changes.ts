// Shares the records that the last few commits changed. Otherwise a node would have to reload its entire cache, while
// holding the lock, after each commit by another node.

import type { Directory, DirectoryChanges } from '../../protocol/directory.ts';
import { fromBodies } from '../record-sql.ts';
import type { RecordRow } from '../schema.ts';
import { type RoundTrip, rawStatement, type Statement } from '../statements.ts';
import type { RecordChange, UnitOfWork } from '../unit-of-work.ts';

/** The size of the ring buffer: each commit overwrites the slot of the commit this many versions earlier. */
export const MAX_SHARED_COMMITS = 64;
const MAX_CHANGES = 500;

const SHARE = `insert into cluster_change values ($1, $2, $3)
  on conflict (slot) do update set version = excluded.version, body = excluded.body`;

export function shareChanges(data: UnitOfWork, version: number): Statement[] {
  const changes = data.changes();
  return changes.length > MAX_CHANGES
    ? []
    : [rawStatement(SHARE, version % MAX_SHARED_COMMITS, version, JSON.stringify(changes))];
}

export const changesSince = (version: number): Statement =>
  rawStatement(
    `select body from cluster_change where slot < ${MAX_SHARED_COMMITS} and version > $1 order by version`,
    version,
  );

/**
 * Updates the cache by `commits` commits, from the rows of `changesSince`. False if any of those commits is missing.
 */
export function applySharedChanges(data: UnitOfWork, rows: unknown[], commits: number): boolean {
  if (rows.length !== commits) return false;
  data.applyChanges(fromBodies<RecordChange[]>(rows as RecordRow[]).flat());
  return true;
}

/** The directory has a ring buffer of its own, in the slots after those of the records, and by its own versions. */
const MAX_SHARED_DIRECTORIES = 256;

export function shareDirectory(before: Directory, after: Directory, version: number): Statement[] {
  const changes = after.changesSince(before);
  if (before === after || changes.identities.length + changes.channels.length > MAX_CHANGES) return [];
  const slot = MAX_SHARED_COMMITS + (version % MAX_SHARED_DIRECTORIES);
  return [rawStatement(SHARE, slot, version, JSON.stringify(changes))];
}

/** Brings a directory from one version to a later one. Undefined if a change between them is missing. */
export async function updateDirectory(
  roundTrip: RoundTrip,
  known: Directory,
  from: number,
  to: number,
): Promise<Directory | undefined> {
  const select = `select body from cluster_change where slot >= ${MAX_SHARED_COMMITS} and version > $1 and version <= $2 order by version`;
  const [rows = []] = await roundTrip([rawStatement(select, from, to)]);
  if (rows.length !== to - from) return undefined;
  return fromBodies<DirectoryChanges>(rows as RecordRow[]).reduce(
    (directory, changes) => directory.withChanges(changes),
    known,
  );
}
