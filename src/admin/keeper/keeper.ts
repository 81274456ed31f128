// `wilco up`: runs a relay and a host as children, and keeps them running.
import { existsSync } from 'node:fs';
import type { Home } from '../../home/home.ts';
import { acquireLock, alreadyRunningError, findLockHolder, type LockHolder } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import { messageOf } from '../../protocol/errors.ts';

import { SECOND } from '../../protocol/time.ts';
import type { AddressOptions } from '../address.ts';
import { checkUpOptions, createWorkspace, isFirstRun, type OwnerOptions } from '../first-run.ts';
import { createLineWriter, openLog } from '../logs.ts';
import { prepareUndo } from '../undo.ts';
import { stopProcess } from './down.ts';
import { waitForHostAccess } from './host-access.ts';
import { type ReadyInfo, toFlags, UnexpectedExitError } from './ipc.ts';
import { watchRelay } from './relay-watch.ts';
import { type KeeperDeps, ServiceProcess } from './service-process.ts';
import { onStopSignal } from './shutdown.ts';

export type UpOptions = AddressOptions & OwnerOptions;

const HANG_TIMEOUT_IN_LEASES = 4;
const MIN_HANG_TIMEOUT_MS = 5 * SECOND;

/** Stops a service that a dead keeper left behind. Returns one that was started by hand, since that is wanted. */
async function stopIfOrphaned(home: Home, service: 'host' | 'relay'): Promise<LockHolder | undefined> {
  const holder = findLockHolder(home, service);
  if (!holder?.kept) return holder;
  await stopProcess(home, service, true);
  return undefined;
}

/** Returns why an old host may be left. That must not keep the relay from starting. */
async function stopOrphanedServices(home: Home): Promise<string | undefined> {
  const host = await stopIfOrphaned(home, 'host').catch(messageOf);
  if (typeof host === 'object') throw alreadyRunningError(home, 'host', host);
  const relay = await stopIfOrphaned(home, 'relay');
  if (relay) throw alreadyRunningError(home, 'relay', relay);
  return host;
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

/** Until now the relay was down, so no command could finish it. */
async function finishKeyChangeIfAny(home: Home, log: KeeperDeps['log']): Promise<void> {
  if (!existsSync(home.nextKeyPath())) return;
  const { finishKeyChange } = await import('../account/change-key.ts');
  await finishKeyChange(home).then(
    (changed) => changed && log(`Finished a change of ${changed.name}'s key that was cut short.`),
    (error) => log(`A change of key was cut short, and cannot be finished: ${messageOf(error)}`),
  );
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
  const oldHostProblem = await stopOrphanedServices(home);
  // Another `wilco up` may have created the workspace before this process got the lock.
  const isNewWorkspace = owner !== undefined && !home.findWorkspace();
  if (isNewWorkspace) createWorkspace(home, owner, options);

  const deps = createKeeperDeps(home, bin, settings, echo);
  if (oldHostProblem) deps.log(`Cannot stop an earlier host: ${oldHostProblem}`);

  const relay = new ServiceProcess('relay', deps);
  const host = new ServiceProcess('host', deps, () => waitForHostAccess(home, settings.timers.lease, deps.log));
  const stopServices = async (now: boolean): Promise<void> => {
    await host.stop(now);
    await relay.stop(now);
  };
  onStopSignal((now) => stopServices(now).then(() => process.exit(0)));

  const { port, listen, url } = options;
  const firstRun = isFirstRun(home);
  let relayInfo: ReadyInfo | undefined;
  try {
    if (!home.workspace().relay) return { url: (await host.start()).url, firstRun };
    relayInfo = await relay.start(toFlags({ port, listen, url }));
    await finishKeyChangeIfAny(home, deps.log);
    void watchRelay(home, relayInfo.url, settings.timers, deps.log);
    // The whole workspace needs the relay, so it runs on whatever becomes of the host.
    return { url: relayInfo.url, firstRun, hostError: await host.startOrKeepTrying() };
  } catch (error) {
    await stopServices(true);
    // Once the relay has created its database, these keys must never be deleted. A relay that exited without reporting
    // an error may have got that far.
    if (isNewWorkspace && !relayInfo && !(error instanceof UnexpectedExitError)) undo();
    throw error;
  }
}
