// Runs a service (the relay or the host) in this process, either standalone or under a keeper.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import packageJson from '../../../package.json' with { type: 'json' };
import type { Home } from '../../home/home.ts';
import { acquireLock } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import { SECOND } from '../../protocol/time.ts';
import { createServiceLogger } from '../logger.ts';
import { type ReadyInfo, sendToParent, WATCHDOG_PING_MS } from './ipc.ts';
import { onStopSignal, TURN_GRACE_MS } from './shutdown.ts';

export interface ServiceContext {
  home: Home;
  settings: Settings;
  log: Logger;
}

export interface RunningService {
  url: string;
  ready: Promise<void>;
  /** Settles once the service has closed itself, because the relay has ended its access. */
  accessEnded?: Promise<void>;
  close(graceMs: number): Promise<void>;
}

/** A host keeps retrying while its relay is unreachable, and `wilco up` should not hang waiting for it. */
const READY_TIMEOUT_MS = 10 * SECOND;

/** The exit code of any command whose key is refused. */
const EXIT_REFUSED = 3;

export async function runService(
  home: Home,
  name: 'relay' | 'host',
  hasKeeper: boolean,
  start: (context: ServiceContext) => Promise<RunningService>,
): Promise<ReadyInfo> {
  const settings = readSettings(home);
  // Throws if there is no workspace. Check before taking the lock, which would leave files in an unused home.
  home.workspace();
  acquireLock(home, name, hasKeeper);
  const log = createServiceLogger(name);

  let running: RunningService | undefined;
  const stop = async (now: boolean): Promise<never> => {
    log.info({ now }, `the ${name} is shutting down`);
    try {
      await running?.close(now ? 0 : TURN_GRACE_MS);
    } catch (error) {
      log.error(error, `the ${name} did not close cleanly`);
      process.exitCode = 4;
    }
    process.exit();
  };
  onStopSignal(stop);
  if (hasKeeper) {
    // Exit with the keeper: nothing would restart this service, and the next keeper needs its lock.
    if (!process.connected) await stop(true);
    process.once('disconnect', () => stop(true));
    setInterval(() => sendToParent({ type: 'pulse' }), WATCHDOG_PING_MS).unref();
  }

  running = await start({ home, settings, log });
  const accessEnded = running.accessEnded?.catch((error) => log.error(error, `the ${name} did not close cleanly`));
  try {
    await (hasKeeper
      ? Promise.race([running.ready, sleep(READY_TIMEOUT_MS, undefined, { ref: false })])
      : running.ready);
  } catch (error) {
    // Otherwise a refused host's timers would keep the process alive, still holding the lock.
    await running.close(0);
    throw error;
  }
  void accessEnded?.then(() => process.exit(EXIT_REFUSED));
  log.info({ url: running.url, version: packageJson.version }, `the ${name} is up`);
  return { url: running.url };
}
