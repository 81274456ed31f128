// Measures a process's memory and CPU use.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Linux reports CPU time in hundredths of a second in /proc, whatever the kernel's own tick is. */
const MS_PER_TICK = 10;

/** The resident memory of the largest of these processes. */
export function maxResidentMegabytes(pids: number[]): number {
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join()], { encoding: 'utf8' }).match(/\d+/g) ?? [];
  return (Math.max(...kibibytes.map(Number)) * 1024) / 1e6;
}

export const commandLineOf = (pid: number): string =>
  readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');

/** The sum of their proportional set sizes, in which a page that several processes share is divided among them. */
export function proportionalMegabytes(pids: number[]): number {
  const kibibytes = pids.map((pid) => /^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1]);
  return (kibibytes.reduce((sum, size) => sum + Number(size), 0) * 1024) / 1e6;
}

/**
 * The CPU time of all the process's threads, and of the children that it has waited for. `ps` gives only whole seconds.
 */
export function readCpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const times = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  return MS_PER_TICK * times.reduce((sum, ticks) => sum + Number(ticks), 0);
}

/** The process's share of one core over the next `ms`, in percent. */
export async function measureCpuPercent(pid: number, ms: number): Promise<number> {
  const [before, start] = [readCpuMs(pid), performance.now()];
  await sleep(ms);
  return (100 * (readCpuMs(pid) - before)) / (performance.now() - start);
}
