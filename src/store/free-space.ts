// How much more a SQLite database can hold.
import { statfsSync } from 'node:fs';
import Database from 'better-sqlite3';

export function freeBytesOnDisk(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** Deleting leaves free pages in the file, and SQLite fills those before it takes more of the disk. */
export const freeBytesIn = (database: Database.Database): number =>
  Number(database.pragma('freelist_count', { simple: true })) * Number(database.pragma('page_size', { simple: true }));

/** Reads only the file's header, and under WAL it waits for no writer. */
export function freeBytesInFile(path: string): number {
  const database = new Database(path, { readonly: true, timeout: 0 });
  try {
    return freeBytesIn(database);
  } finally {
    database.close();
  }
}
