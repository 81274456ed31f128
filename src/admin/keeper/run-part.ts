// The life of a relay's or a host's process, alone or under a keeper.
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

/** A host whose relay is away keeps trying, and `up` should not hang on that. */
const READY_PATIENCE = 10 * SECOND;

export async function runPart(
  home: Home,
  name: 'relay' | 'host',
  kept: boolean,
  start: (context: PartContext) => Promise<Running>,
): Promise<Ready> {
  const settings = readSettings(home);
  // Before the lock, whose files would litter a home that has no workspace.
  home.workspace();
  takeLock(home, name, kept);
  const log = partLogger(name);

  let running: Running | undefined;
  const end = async (now: boolean): Promise<never> => {
    log.info({ now }, `the ${name} is shutting down`);
    try {
      await running?.close(now ? 0 : GRACE);
    } catch (error) {
      log.error(error, `the ${name} did not close cleanly`);
      process.exitCode = 4;
    }
    process.exit();
  };
  onEndSignal(end);
  if (kept) {
    // With the keeper gone nobody would restart this part, and the next keeper wants its place.
    if (!process.connected) await end(true);
    process.once('disconnect', () => end(true));
    setInterval(() => tell({ type: 'pulse' }), PULSE).unref();
  }

  running = await start({ home, settings, log });
  try {
    await (kept ? Promise.race([running.ready, sleep(READY_PATIENCE, undefined, { ref: false })]) : running.ready);
  } catch (error) {
    // Or its timers would keep a refused host alive, and holding the lock.
    await running.close(0);
    throw error;
  }
  log.info({ url: running.url, version: packageJson.version }, `the ${name} is up`);
  return { url: running.url };
}
