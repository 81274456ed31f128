// Starts an agent's commands: in its sandbox, or directly if it has none.
import { execa } from 'execa';
import { MINUTE } from '../../protocol/time.ts';

export interface CommandOptions {
  cwd: string;
  /** Added to the agent's own. */
  variables?: NodeJS.ProcessEnv;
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
  input?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
}

const MAX_OUTPUT_LENGTH = 32 * 1024 * 1024;

/** Returns the command's output, or rejects with its standard error. */
export async function runLaunch(
  launch: Launch,
  { input = '', signal, timeoutMs = MINUTE }: RunOptions,
): Promise<string> {
  const { file, args, cwd, env } = launch;
  const limits = { cancelSignal: signal, timeout: timeoutMs, maxBuffer: MAX_OUTPUT_LENGTH };
  const run = await execa(file, args, { cwd, env, extendEnv: false, input, reject: false, ...limits });
  signal?.throwIfAborted();
  if (!run.failed) return run.stdout;
  const ending = run.timedOut ? 'it took too long' : `it ended with ${run.exitCode ?? run.signal ?? run.code}`;
  throw new Error(run.stderr.slice(-2000).trim() || ending);
}

/** Runs a command of the host's own where the agent's commands run. The agent may have shaped its output. */
export async function runCommand(executor: Executor, command: string, options: RunOptions = {}): Promise<string> {
  const { cwd = executor.cwd, variables } = options;
  return runLaunch(await executor.prepare(command, { cwd, variables }), options);
}
