// What a process uses.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Linux counts in hundredths of a second here, whatever its own tick is. */
const MS_A_TICK = 10;

/** Resident, in the largest of these processes. */
export function megabytesOf(pids: number[]): number {
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join()], { encoding: 'utf8' }).match(/\d+/g) ?? [];
  return (Math.max(...kibibytes.map(Number)) * 1024) / 1e6;
}

/** Of all its threads, and of the children that it has waited for. `ps` would give whole seconds. */
function processorMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const times = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  return MS_A_TICK * times.reduce((sum, ticks) => sum + Number(ticks), 0);
}

/** In percent, over the next `ms`. */
export async function shareOfCore(pid: number, ms: number): Promise<number> {
  const [before, start] = [processorMs(pid), performance.now()];
  await sleep(ms);
  return (100 * (processorMs(pid) - before)) / (performance.now() - start);
}
