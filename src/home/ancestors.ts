// This process's ancestors. Every command needs them, so /proc is used where it exists, to avoid starting `ps`.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { type KnownProcess, psEnvironment } from './processes.ts';

export interface Ancestor {
  pid: number;
  parent: number;
  group: number;
}

type Lookup = (pid: number) => Ancestor | undefined;

/** The errors from reading about a process that has exited, or that is hidden from this user. */
const GONE_OR_HIDDEN_CODES = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

function readFromProc(pid: number): Ancestor | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The program's name comes before these fields, and may contain spaces and parentheses.
    const [, parent, group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid, parent: Number(parent), group: Number(group) };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code && GONE_OR_HIDDEN_CODES.includes(code)) return undefined;
    throw error;
  }
}

function createPsLookup(): Lookup {
  const columns = ['pid', 'ppid', 'pgid'].flatMap((column) => ['-o', `${column}=`]);
  const rows = execFileSync('ps', ['-A', ...columns], { env: psEnvironment(), encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  return (wanted) =>
    rows.map(([pid = 0, parent = 0, group = 0]) => ({ pid, parent, group })).find(({ pid }) => pid === wanted);
}

/** This process, its parent, and so on. */
export function listAncestors(): Ancestor[] {
  const lookUp = existsSync('/proc/self/stat') ? readFromProc : createPsLookup();
  const lineage: Ancestor[] = [];
  for (let next = lookUp(process.pid); next && next.pid > 1; next = lookUp(next.parent)) lineage.push(next);
  return lineage;
}

/** Whether a pid still belongs to the recorded process. If `ps` cannot run, the safer answer is yes. */
export function isSameProcess({ pid, started }: KnownProcess): boolean {
  const { error, stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], {
    env: psEnvironment(),
    encoding: 'utf8',
  });
  return error !== undefined || stdout.trim().split(/\s+/).join(' ') === started;
}
