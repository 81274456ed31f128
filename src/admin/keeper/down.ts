import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../home/home.ts';
import { holderOf, type PartName, partNames } from '../../home/lock.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { CLOSING, endSignal, GRACE } from './shutdown.ts';

function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

async function waitForExit(home: Home, processName: PartName, pid: number, ms: number): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (holderOf(home, processName)?.pid === pid) {
    if (performance.now() > deadline) return false;
    await sleep(25);
  }
  return true;
}

/** Stops a keeper, relay or host that is not our child, by force if necessary. Returns false if it was not running. */
export async function endPart(home: Home, processName: PartName, now: boolean): Promise<boolean> {
  const pid = holderOf(home, processName)?.pid;
  if (pid === undefined) return false;
  sendSignal(pid, endSignal(now));
  sendSignal(pid, 'SIGCONT');
  // A keeper stops the host and then the relay before it exits, so it gets more time.
  const timeoutMs = (now ? 0 : GRACE) + (processName === 'keeper' ? 3 : 1) * CLOSING;
  if (await waitForExit(home, processName, pid, timeoutMs)) return true;
  sendSignal(pid, 'SIGKILL');
  if (await waitForExit(home, processName, pid, CLOSING)) return true;
  throw new WilcoError(
    'error',
    `The ${processName} (pid ${pid}) is still running after SIGKILL. Check whether its disk is hanging.`,
  );
}

/** Stops everything that runs in a home, however it was started. Returns the names of what was running. */
export async function endAll(home: Home, now: boolean): Promise<PartName[]> {
  const running = partNames.filter((processName) => holderOf(home, processName));
  for (const processName of partNames) await endPart(home, processName, now);
  return running;
}
