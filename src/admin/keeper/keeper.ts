// `wilco up`: runs a relay and a host as children, and keeps them running.
import type { Home } from '../../home/home.ts';
import { acquireLock, alreadyRunningError, findLockHolder } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import { SECOND } from '../../protocol/time.ts';
import type { AddressOptions } from '../address.ts';
import { checkUpOptions, createWorkspace, isFirstRun, type OwnerOptions } from '../first-run.ts';
import { createLineWriter, openLog } from '../logs.ts';
import { prepareUndo } from '../undo.ts';
import { stopProcess } from './down.ts';
import { type ReadyInfo, toFlags, UnexpectedExitError } from './ipc.ts';
import { watchRelay } from './relay-watch.ts';
import { type KeeperDeps, ServiceProcess } from './service-process.ts';
import { onStopSignal } from './shutdown.ts';

export type UpOptions = AddressOptions & OwnerOptions;

const HANG_TIMEOUT_IN_LEASES = 4;
const MIN_HANG_TIMEOUT_MS = 5 * SECOND;

/**
 * Stops services left behind by a dead keeper. A service that was started by hand is wanted, so this throws instead.
 */
async function stopOrphanedServices(home: Home): Promise<void> {
  for (const service of ['host', 'relay'] as const) {
    const holder = findLockHolder(home, service);
    if (holder?.kept) await stopProcess(home, service, true);
    else if (holder) throw alreadyRunningError(home, service, holder);
  }
}

function createKeeperDeps(
  home: Home,
  bin: KeeperDeps['bin'],
  settings: Settings,
  echo?: KeeperDeps['log'],
): KeeperDeps {
  const write = createLineWriter(openLog(home, 'keeper'));
  const log = (line: string): void => {
    write(`${new Date().toISOString()} ${line}\n`);
    echo?.(line);
  };
  process.on('uncaughtExceptionMonitor', (error) => log(`The keeper crashed: ${error.stack}`));
  // The children run in the home folder, so pass relative paths on as absolute paths.
  const database = process.env.WILCO_DATABASE && settings.database;
  const env = { ...process.env, WILCO_HOME: home.dir, WILCO_DATABASE: database };
  return {
    home,
    bin,
    env,
    log,
    hangTimeoutMs: Math.max(HANG_TIMEOUT_IN_LEASES * settings.timers.lease, MIN_HANG_TIMEOUT_MS),
  };
}

/**
 * Resolves when the services are ready. The process then runs until a signal stops it. `echo` gets a copy of each log
 * line, such as a report that a service has died.
 */
export async function runKeeper(
  home: Home,
  bin: KeeperDeps['bin'],
  options: UpOptions,
  echo?: KeeperDeps['log'],
): Promise<ReadyInfo> {
  const settings = readSettings(home);
  const owner = checkUpOptions(home, options);
  const undo = prepareUndo(home);
  acquireLock(home, 'keeper');
  await stopOrphanedServices(home);
  // Another `wilco up` may have created the workspace before this process got the lock.
  const isNewWorkspace = owner !== undefined && !home.findWorkspace();
  if (isNewWorkspace) createWorkspace(home, owner, options);

  const deps = createKeeperDeps(home, bin, settings, echo);
  const [relay, host] = [new ServiceProcess('relay', deps), new ServiceProcess('host', deps)];
  const stopServices = async (now: boolean): Promise<void> => {
    await host.stop(now);
    await relay.stop(now);
  };
  onStopSignal((now) => stopServices(now).then(() => process.exit(0)));

  const { port, listen, url } = options;
  const firstRun = isFirstRun(home);
  let relayInfo: ReadyInfo | undefined;
  try {
    if (home.workspace().relay) relayInfo = await relay.start(toFlags({ port, listen, url }));
    const hostInfo = await host.start();
    if (relayInfo) void watchRelay(home, relayInfo.url, settings.timers, deps.log);
    return { url: (relayInfo ?? hostInfo).url, firstRun };
  } catch (error) {
    await stopServices(true);
    // Once the relay has created its database, these keys must never be deleted. A relay that exited without reporting
    // an error may have got that far.
    if (isNewWorkspace && !relayInfo && !(error instanceof UnexpectedExitError)) undo();
    throw error;
  }
}
