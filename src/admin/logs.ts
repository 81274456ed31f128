import { mkdirSync, openSync, renameSync, statSync, writeSync } from 'node:fs';
import type { Home } from '../home/home.ts';
import type { PartName } from '../home/lock.ts';
import { isOutOfSpace } from '../protocol/disk-space.ts';

const LARGEST_BYTES = 10 * 1024 * 1024;

export const logPath = (home: Home, part: PartName): string => home.path('logs', `${part}.log`);

/** Opens a part's log to append to. One that has grown large is first set aside, in place of the one before it. */
export function openLog(home: Home, part: PartName): number {
  const path = logPath(home, part);
  mkdirSync(home.path('logs'), { recursive: true, mode: 0o700 });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_BYTES) renameSync(path, `${path}.1`);
  return openSync(path, 'a', 0o600);
}

/** Appends lines to an open file. A full disk costs those lines and nothing else, and the next begins a line of its own. */
export function lineWriter(file: number): (line: string) => void {
  let isTorn = false;
  return (line) => {
    const bytes = Buffer.from(isTorn ? `\n${line}` : line);
    try {
      isTorn = writeSync(file, bytes) < bytes.length;
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
    }
  };
}
