import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../home/home.ts';
import { findLockHolder, type ProcessName, processNames } from '../../home/lock.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { CLOSE_TIMEOUT_MS, stopSignal, TURN_GRACE_MS } from './shutdown.ts';

function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

async function waitForExit(home: Home, processName: ProcessName, pid: number, ms: number): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (findLockHolder(home, processName)?.pid === pid) {
    if (performance.now() > deadline) return false;
    await sleep(25);
  }
  return true;
}

/** Stops a keeper, relay or host that is not our child, by force if necessary. Returns false if it was not running. */
export async function stopProcess(home: Home, processName: ProcessName, now: boolean): Promise<boolean> {
  const pid = findLockHolder(home, processName)?.pid;
  if (pid === undefined) return false;
  sendSignal(pid, stopSignal(now));
  sendSignal(pid, 'SIGCONT');
  // A keeper stops the host and then the relay before it exits, so it gets more time.
  const timeoutMs = (now ? 0 : TURN_GRACE_MS) + (processName === 'keeper' ? 3 : 1) * CLOSE_TIMEOUT_MS;
  if (await waitForExit(home, processName, pid, timeoutMs)) return true;
  sendSignal(pid, 'SIGKILL');
  if (await waitForExit(home, processName, pid, CLOSE_TIMEOUT_MS)) return true;
  throw new WilcoError(
    'error',
    `The ${processName} (pid ${pid}) is still running after SIGKILL. Check whether its disk is hanging.`,
  );
}

/** Stops everything that runs in a home, however it was started. Returns the names of what was running. */
export async function stopAll(home: Home, now: boolean): Promise<ProcessName[]> {
  const running = processNames.filter((processName) => findLockHolder(home, processName));
  for (const processName of processNames) await stopProcess(home, processName, now);
  return running;
}
