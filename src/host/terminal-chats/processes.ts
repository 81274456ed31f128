// Finds the process that a chat runs in.
import { basename } from 'node:path';
import { execa } from 'execa';
import { type KnownProcess, psEnvironment } from '../../home/processes.ts';
import { type ProcessRow, readProcessTable } from '../runtimes/process/process-table.ts';

/** Programs that sit between a harness and its hook, and exit with the hook. */
const WRAPPER_PROGRAMS = /^-?((ba|da|z|k|fi|c|tc|a)?sh|env|timeout|npx|npm( .*)?)$/;

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function isWrapper(pid: number): Promise<boolean> {
  const { stdout } = await execa('ps', ['-o', 'comm=', '-p', String(pid)], { env: psEnvironment(), reject: false });
  return WRAPPER_PROGRAMS.test(basename(stdout.trim()));
}

const toKnownProcess = (row: ProcessRow | undefined): KnownProcess | null =>
  row ? { pid: row.pid, started: row.started } : null;

export const findProcess = async (pid: number | undefined): Promise<KnownProcess | null> =>
  pid === undefined ? null : toKnownProcess((await readProcessTable()).find((row) => row.pid === pid));

/**
 * Finds the harness that runs a hook: `reportedPid`, or else the hook's nearest ancestor that is not a wrapper. Returns
 * `hosted` if the hook comes from one of this host's own runtimes.
 */
export async function findHarnessProcess(
  hookPid: number,
  reportedPid: number | undefined,
): Promise<KnownProcess | null | 'hosted'> {
  const table = new Map((await readProcessTable()).map((row) => [row.pid, row]));
  const parentOf = (pid: number): ProcessRow | undefined => {
    const row = table.get(pid);
    return row && table.get(row.parent);
  };
  const ancestors: ProcessRow[] = [];
  for (let row = parentOf(hookPid); row && row.pid > 1; row = parentOf(row.pid)) ancestors.push(row);

  if (ancestors.some(({ pid }) => pid === process.pid)) return 'hosted';
  if (reportedPid !== undefined && table.has(reportedPid)) return toKnownProcess(table.get(reportedPid));
  for (const row of ancestors) if (!(await isWrapper(row.pid))) return toKnownProcess(row);
  return null;
}
