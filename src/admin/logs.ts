import { mkdirSync, openSync, renameSync, statSync, writeSync } from 'node:fs';
import type { Home } from '../home/home.ts';
import type { ProcessName } from '../home/lock.ts';
import { isOutOfSpace } from '../protocol/disk-space.ts';

const MAX_LOG_BYTES = 10 * 1024 * 1024;

export const logPath = (home: Home, processName: ProcessName): string => home.path('logs', `${processName}.log`);

/** Opens a log for appending. A log that has grown too large is first renamed to `.1`, replacing the previous `.1`. */
export function openLog(home: Home, processName: ProcessName): number {
  const path = logPath(home, processName);
  mkdirSync(home.path('logs'), { recursive: true, mode: 0o700 });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
  return openSync(path, 'a', 0o600);
}

/**
 * Appends lines to an open file. When the disk is full, lines are dropped without an error. After a partial write, the
 * next line starts on a new line.
 */
export function createLineWriter(file: number): (line: string) => void {
  let lastWasPartial = false;
  return (line) => {
    const bytes = Buffer.from(lastWasPartial ? `\n${line}` : line);
    try {
      lastWasPartial = writeSync(file, bytes) < bytes.length;
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
    }
  };
}
