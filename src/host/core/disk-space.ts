import { rmSync, writeFileSync } from 'node:fs';
import type { Home } from '../../home/home.ts';

/** More than a turn's context is likely to need. */
const TEST_FILE_BYTES = 256 * 1024;

/** Throws if the home's disk is full. It writes a file, because only a write reveals a quota or a file size limit. */
export function checkDiskSpace(home: Home, agent: string): void {
  const path = home.path(`room-${agent}.tmp`);
  try {
    writeFileSync(path, Buffer.alloc(TEST_FILE_BYTES), { mode: 0o600 });
  } finally {
    rmSync(path, { force: true });
  }
}
