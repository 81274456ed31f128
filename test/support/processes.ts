import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { UNTIL_TIMEOUT_MS, until } from './until.ts';

export type Env = Record<string, string | undefined>;

/** A process that a test started, and all that it has printed so far. */
export class Running {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  /** Its exit code, or null if a signal ended it. */
  readonly exited: Promise<number | null>;

  constructor(program: string, args: string[], options: { env: Env; cwd: string }) {
    this.child = spawn(program, args, options);
    this.child.stdout.setEncoding('utf8').on('data', (text) => {
      this.stdout += text;
    });
    this.child.stderr.setEncoding('utf8').on('data', (text) => {
      this.stderr += text;
    });
    this.exited = once(this.child, 'close').then(([code]) => code);
  }

  get pid() {
    return this.child.pid as number;
  }

  get alive() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** The whole lines of its standard output. */
  get lines() {
    return this.stdout.split('\n').slice(0, -1);
  }

  /** Waits for its first line, which is how `up`, `relay` and `host` say that they are ready. */
  async ready() {
    await until(
      `process ${this.pid} is ready`,
      () => this.lines.length > 0 || !this.alive,
      Boolean,
      UNTIL_TIMEOUT_MS,
      20,
    );
    if (this.lines[0] === undefined) throw new Error(`It exited with ${await this.exited}:\n${this.stderr}`);
    return this.lines[0];
  }

  /** Sends a signal, and waits for the process to be gone. */
  async end(signal: NodeJS.Signals) {
    if (!this.alive) return;
    const gone = once(this.child, 'exit');
    this.child.kill(signal);
    this.child.kill('SIGCONT');
    await gone;
  }
}

function processTable() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** A zombie, which no init may reap in a container, counts as gone. */
export const isAlive = (pid: number) => processTable().some((row) => row.pid === pid);

/** These processes and all that they started, parents first. */
export function withDescendants(pids: number[]) {
  const table = pids.length > 0 ? processTable() : [];
  const family = new Set(pids);
  for (const pid of family) for (const row of table) if (row.parent === pid) family.add(row.pid);
  return [...family];
}

export const killAll = (pids: number[]) => signalAll(pids, 'SIGKILL');

/** Ignores processes that have already exited. */
export function signalAll(pids: number[], signal: NodeJS.Signals) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
