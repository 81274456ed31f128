// Starts an agent's commands: in its sandbox, or directly if it has none.
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';
import { MINUTE } from '../../protocol/time.ts';
import { onAbort } from './clock.ts';

export interface CommandOptions {
  cwd: string;
  /** Added to the agent's own. */
  variables?: NodeJS.ProcessEnv;
  /** Real paths that only this command may read. A sandbox then gives it none of the agent's variables, which could run the agent's code. */
  alsoReadable?: string[];
}

/** What to give `spawn`. */
export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Aborts if the sandbox fails, which cuts the command off from the network and the host. */
  lost?: AbortSignal;
}

export interface Executor {
  /** The directory for a command that belongs to no thread. */
  readonly cwd: string;
  /** The HOME that commands get. */
  readonly userHome: string;
  /** The `wilco` script that acts as the agent. */
  readonly launcher: string;
  /** Rejects with the cause and the fix if no command could run. `prepare` does this too. */
  open(): Promise<void>;
  /** `command` is a line for `sh`. */
  prepare(command: string, options: CommandOptions): Promise<Launch>;
  /** Resolves when the executor has no process of its own left. It can be opened again. */
  close(): Promise<void>;
}

export interface RunOptions extends Partial<CommandOptions> {
  input?: string | Readable;
  /** Takes the output, which may then be binary and of any size. */
  output?: Writable;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export const MAX_OUTPUT_LENGTH = 32 * 1024 * 1024;

export function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch (error) {
    // The group has ended. macOS says EPERM while only zombies are left.
    if (!['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

/** Returns the command's output, or rejects with its standard error. */
export async function runLaunch(
  launch: Launch,
  { input = '', output, signal, timeoutMs = MINUTE }: RunOptions,
): Promise<string> {
  const { file, args, cwd, env } = launch;
  const limits = { timeout: timeoutMs, maxBuffer: MAX_OUTPUT_LENGTH, buffer: { stdout: !output } };
  const child = execa(file, args, { cwd, env, extendEnv: false, input, reject: false, detached: true, ...limits });
  if (output) child.stdout.pipe(output);
  // A program that the command started would keep the pipes open, and this call waiting.
  const endAll = (): void => void (child.pid && killGroup(child.pid));
  child.once('exit', endAll);
  const removeListener =
    signal &&
    onAbort(signal, () => {
      endAll();
      child.stdout.destroy();
    });
  const run = await child;
  removeListener?.();
  signal?.throwIfAborted();
  if (!run.failed) return run.stdout ?? '';
  const ending = run.timedOut ? 'it took too long' : `it ended with ${run.exitCode ?? run.signal ?? run.code}`;
  throw new Error(String(run.stderr).slice(-2000).trim() || ending);
}

/** Runs a command of the host's own where the agent's commands run. The agent may have shaped its output. */
export async function runCommand(executor: Executor, command: string, options: RunOptions = {}): Promise<string> {
  const { cwd = executor.cwd, variables } = options;
  return runLaunch(await executor.prepare(command, { cwd, variables }), options);
}
