import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';

/**
 * The start of a file that an agent may have replaced. Undefined unless it is a regular file: a link would lead
 * anywhere, and a pipe would block the host.
 */
export function readUntrustedFile(path: string, maxBytes: number): string | undefined {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    // It is missing, a link or unreadable, which is all the same to the caller.
    return undefined;
  }
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return undefined;
    const start = Buffer.alloc(Math.min(stats.size, maxBytes));
    return start.toString('utf8', 0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}
