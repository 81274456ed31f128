// The process that a chat lives in.
import { basename } from 'node:path';
import { execa } from 'execa';
import { type KnownProcess, psEnvironment } from '../../home/processes.ts';
import { type Row, readProcessTable } from '../runtimes/process/process-table.ts';

/** These stand between a harness and its hook, and end with the hook. */
const GO_BETWEENS = /^-?((ba|da|z|k|fi|c|tc|a)?sh|env|timeout|npx|npm( .*)?)$/;

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function isGoBetween(pid: number): Promise<boolean> {
  const { stdout } = await execa('ps', ['-o', 'comm=', '-p', String(pid)], { env: psEnvironment(), reject: false });
  return GO_BETWEENS.test(basename(stdout.trim()));
}

const knownOf = (row: Row | undefined): KnownProcess | null => (row ? { pid: row.pid, started: row.started } : null);

export const processOf = async (pid: number | undefined): Promise<KnownProcess | null> =>
  pid === undefined ? null : knownOf((await readProcessTable()).find((row) => row.pid === pid));

/** The harness that runs a hook: the process that it names, or else the hook's parent. `hosted`: this host runs it. */
export async function harnessAbove(hook: number, named: number | undefined): Promise<KnownProcess | null | 'hosted'> {
  const table = new Map((await readProcessTable()).map((row) => [row.pid, row]));
  const parentOf = (pid: number): Row | undefined => table.get(table.get(pid)?.parent ?? 0);
  const line: Row[] = [];
  for (let row = parentOf(hook); row && row.pid > 1; row = parentOf(row.pid)) line.push(row);

  if (line.some(({ pid }) => pid === process.pid)) return 'hosted';
  if (named !== undefined && table.has(named)) return knownOf(table.get(named));
  for (const row of line) if (!(await isGoBetween(row.pid))) return knownOf(row);
  return null;
}
