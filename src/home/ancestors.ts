// Where this process comes from. Every command asks, so where there is a /proc it starts no process to find out.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { type KnownProcess, psEnvironment } from './processes.ts';

export interface Ancestor {
  pid: number;
  parent: number;
  group: number;
}

type Lookup = (pid: number) => Ancestor | undefined;

/** A process that has ended, or that is hidden from this user. */
const OUT_OF_SIGHT = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

function fromProc(pid: number): Ancestor | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The program's name comes before these, and may hold spaces and brackets.
    const [, parent, group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid, parent: Number(parent), group: Number(group) };
  } catch (error) {
    if (OUT_OF_SIGHT.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function fromPs(): Lookup {
  const columns = ['pid', 'ppid', 'pgid'].flatMap((column) => ['-o', `${column}=`]);
  const rows = execFileSync('ps', ['-A', ...columns], { env: psEnvironment(), encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  return (wanted) =>
    rows.map(([pid = 0, parent = 0, group = 0]) => ({ pid, parent, group })).find(({ pid }) => pid === wanted);
}

/** This process, its parent, and so on. */
export function ancestors(): Ancestor[] {
  const lookUp = existsSync('/proc/self/stat') ? fromProc : fromPs();
  const line: Ancestor[] = [];
  for (let next = lookUp(process.pid); next && next.pid > 1; next = lookUp(next.parent)) line.push(next);
  return line;
}

/** Whether a pid still names the process that was recorded. Where `ps` cannot run, it is safer to think so. */
export function isStill({ pid, started }: KnownProcess): boolean {
  const { error, stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], {
    env: psEnvironment(),
    encoding: 'utf8',
  });
  return error !== undefined || stdout.trim().split(/\s+/).join(' ') === started;
}
