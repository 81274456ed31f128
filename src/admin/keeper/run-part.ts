// Runs a service (the relay or the host) in this process, either standalone or under a keeper.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import packageJson from '../../../package.json' with { type: 'json' };
import type { Home } from '../../home/home.ts';
import { takeLock } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import { SECOND } from '../../protocol/time.ts';
import { partLogger } from '../logger.ts';
import { PULSE, type Ready, tell } from './ipc.ts';
import { GRACE, onEndSignal } from './shutdown.ts';

export interface PartContext {
  home: Home;
  settings: Settings;
  log: Logger;
}

export interface Running {
  url: string;
  ready: Promise<void>;
  close(graceMs: number): Promise<void>;
}

/** A host keeps retrying while its relay is unreachable, and `wilco up` should not hang waiting for it. */
const READY_TIMEOUT_MS = 10 * SECOND;

export async function runPart(
  home: Home,
  name: 'relay' | 'host',
  hasKeeper: boolean,
  start: (context: PartContext) => Promise<Running>,
): Promise<Ready> {
  const settings = readSettings(home);
  // Throws if there is no workspace. Check before taking the lock, which would leave files in an unused home.
  home.workspace();
  takeLock(home, name, hasKeeper);
  const log = partLogger(name);

  let running: Running | undefined;
  const stop = async (now: boolean): Promise<never> => {
    log.info({ now }, `the ${name} is shutting down`);
    try {
      await running?.close(now ? 0 : GRACE);
    } catch (error) {
      log.error(error, `the ${name} did not close cleanly`);
      process.exitCode = 4;
    }
    process.exit();
  };
  onEndSignal(stop);
  if (hasKeeper) {
    // Exit with the keeper: nothing would restart this service, and the next keeper needs its lock.
    if (!process.connected) await stop(true);
    process.once('disconnect', () => stop(true));
    setInterval(() => tell({ type: 'pulse' }), PULSE).unref();
  }

  running = await start({ home, settings, log });
  try {
    await (hasKeeper
      ? Promise.race([running.ready, sleep(READY_TIMEOUT_MS, undefined, { ref: false })])
      : running.ready);
  } catch (error) {
    // Otherwise a refused host's timers would keep the process alive, still holding the lock.
    await running.close(0);
    throw error;
  }
  log.info({ url: running.url, version: packageJson.version }, `the ${name} is up`);
  return { url: running.url };
}
