import { z } from 'zod';
import { readJson, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { HeartbeatDeps } from './heartbeat.ts';

/** Creates an id for this run. It also names the previous run, so the relay need not wait for that lease to expire. */
export function createIdentity(home: Home): HeartbeatDeps['identity'] {
  const path = home.path('run', 'instance.json');
  const replaces = readJson(path, z.string()) ?? null;
  const instance = randomHex(16);
  writeJson(path, instance);
  return { instance, replaces };
}
