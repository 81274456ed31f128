import { rmSync, writeFileSync } from 'node:fs';
import type { Home } from '../../home/home.ts';

/** More than a turn's context is likely to take. */
const TRIAL_BYTES = 256 * 1024;

/** Throws if the home's disk is full. Only a write shows a quota or a limit on the size of files. */
export function checkDiskSpace(home: Home, agent: string): void {
  const path = home.path(`room-${agent}.tmp`);
  try {
    writeFileSync(path, Buffer.alloc(TRIAL_BYTES), { mode: 0o600 });
  } finally {
    rmSync(path, { force: true });
  }
}
