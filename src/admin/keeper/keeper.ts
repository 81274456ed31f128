// `wilco up`: runs a relay and a host as children, and keeps them running.
import type { Home } from '../../home/home.ts';
import { alreadyRunning, holderOf, takeLock } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Address } from '../address.ts';
import { checkOptions, foundWorkspace, isFirstRun, type OwnerOptions } from '../first-run.ts';
import { lineWriter, openLog } from '../logs.ts';
import { checkpoint } from '../undo.ts';
import { watchRelay } from './alarm.ts';
import { type Keeping, KeptPart } from './child.ts';
import { endPart } from './down.ts';
import { type Ready, SilentDeath, toFlags } from './ipc.ts';
import { onEndSignal } from './shutdown.ts';

export type UpOptions = Address & OwnerOptions;

const HANG_LEASES = 4;
const SHORTEST_HANG = 5 * SECOND;

/** A part that was started alone is somebody's wish. One that a dead keeper left behind is in the way. */
async function clearTheWay(home: Home): Promise<void> {
  for (const part of ['host', 'relay'] as const) {
    const holder = holderOf(home, part);
    if (holder?.kept) await endPart(home, part, true);
    else if (holder) throw alreadyRunning(home, part, holder);
  }
}

function prepareKeeping(home: Home, bin: Keeping['bin'], settings: Settings, echo?: Keeping['log']): Keeping {
  const write = lineWriter(openLog(home, 'keeper'));
  const log = (line: string): void => {
    write(`${new Date().toISOString()} ${line}\n`);
    echo?.(line);
  };
  process.on('uncaughtExceptionMonitor', (error) => log(`The keeper crashed: ${error.stack}`));
  // The children run in the home, so paths that were relative to here are handed on in full.
  const database = process.env.WILCO_DATABASE && settings.database;
  const env = { ...process.env, WILCO_HOME: home.dir, WILCO_DATABASE: database };
  return { home, bin, env, log, hangMs: Math.max(HANG_LEASES * settings.timers.lease, SHORTEST_HANG) };
}

/** Resolves when all is ready. The process then lives until a signal ends it. `echo` is told of each death. */
export async function keep(home: Home, bin: Keeping['bin'], options: UpOptions, echo?: Keeping['log']): Promise<Ready> {
  const settings = readSettings(home);
  const owner = checkOptions(home, options);
  const undo = checkpoint(home);
  takeLock(home, 'keeper');
  await clearTheWay(home);
  // Another `up` may have made the workspace before this one had the lock.
  const founding = owner !== undefined && !home.findWorkspace();
  if (founding) foundWorkspace(home, owner, options);

  const keeping = prepareKeeping(home, bin, settings, echo);
  const [relay, host] = [new KeptPart('relay', keeping), new KeptPart('host', keeping)];
  const endParts = async (now: boolean): Promise<void> => {
    await host.end(now);
    await relay.end(now);
  };
  onEndSignal((now) => endParts(now).then(() => process.exit(0)));

  const { port, listen, url } = options;
  const firstRun = isFirstRun(home);
  let served: Ready | undefined;
  try {
    if (home.workspace().relay) served = await relay.start(toFlags({ port, listen, url }));
    const hosted = await host.start();
    if (served) void watchRelay(home, served.url, settings.timers, keeping.log);
    return { url: (served ?? hosted).url, firstRun };
  } catch (error) {
    await endParts(true);
    // A relay that got as far as founding its database needs these keys for good, and a silent one may have.
    if (founding && !served && !(error instanceof SilentDeath)) undo();
    throw error;
  }
}
