import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../home/home.ts';
import { holderOf, type PartName, partNames } from '../../home/lock.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { CLOSING, endSignal, GRACE } from './shutdown.ts';

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

async function isGoneWithin(home: Home, part: PartName, pid: number, ms: number): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (holderOf(home, part)?.pid === pid) {
    if (performance.now() > deadline) return false;
    await sleep(25);
  }
  return true;
}

/** Ends a part that is not our child, by force if it must. False if it was not running. */
export async function endPart(home: Home, part: PartName, now: boolean): Promise<boolean> {
  const pid = holderOf(home, part)?.pid;
  if (pid === undefined) return false;
  signal(pid, endSignal(now));
  signal(pid, 'SIGCONT');
  // A keeper closes two parts in turn before it ends.
  const patience = (now ? 0 : GRACE) + (part === 'keeper' ? 3 : 1) * CLOSING;
  if (await isGoneWithin(home, part, pid, patience)) return true;
  signal(pid, 'SIGKILL');
  if (await isGoneWithin(home, part, pid, CLOSING)) return true;
  throw new WilcoError('error', `The ${part} (pid ${pid}) does not end, even when killed. Is its disk hanging?`);
}

/** Ends all that runs in a home, however it was started, and says what that was. */
export async function endAll(home: Home, now: boolean): Promise<PartName[]> {
  const running = partNames.filter((part) => holderOf(home, part));
  for (const part of partNames) await endPart(home, part, now);
  return running;
}
