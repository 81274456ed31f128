// A runtime's process, with all its descendants.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { Logger } from 'pino';
import type { HostedAgent } from '../../../home/agents.ts';
import type { Home } from '../../../home/home.ts';
import type { ProcessOwner } from '../../../home/processes.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { SECOND } from '../../../protocol/time.ts';
import { type Clock, onAbort, settlesWithin } from '../../core/clock.ts';
import type { CommandOptions, Executor } from '../../core/executor.ts';
import { appendErrorLog } from '../../core/log-files.ts';
import { runtimeEnvironment } from '../environment.ts';
import { RuntimeFailure } from '../failures.ts';
import type { RuntimeEvents } from '../runtime.ts';
import { checkDirectory, checkProgram } from './launch-checks.ts';
import { MARKER_VARIABLE } from './process-table.ts';
import type { ProcessFamily, ProcessTracker } from './process-tracker.ts';

export interface RuntimeDeps extends RuntimeEvents {
  agent: HostedAgent;
  home: Home;
  executor: Executor;
  processTracker: ProcessTracker;
  clock: Clock;
  log: Logger;
  /** Called when the runtime's state has changed. */
  onChange(): void;
}

export interface ProcessExit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

const STDERR_TAIL_LENGTH = 2000;
/** How long to wait after the exit for output from a child that shares the pipes. */
const OUTPUT_GRACE_MS = SECOND / 2;

/** Throws if the runtime's directory or first program does not exist. */
export function checkLaunchable({ home, agent }: RuntimeDeps): void {
  try {
    checkDirectory(agent);
    checkProgram(agent, runtimeEnvironment(home, agent));
  } catch (error) {
    throw new RuntimeFailure('missing', messageOf(error));
  }
}

export class RuntimeProcess {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves once the process is recorded, so that the next host can stop it if this host is killed. */
  readonly recorded: Promise<unknown>;
  /** Resolves when the process and all its descendants have exited. */
  readonly exited: Promise<ProcessExit>;
  readonly #deps: RuntimeDeps;
  readonly #family: ProcessFamily;
  #ending: Promise<void> | undefined;
  #exited = false;
  #stderrTail = '';

  static async launch(deps: RuntimeDeps, command: string, options: CommandOptions): Promise<RuntimeProcess> {
    const { agent, executor } = deps;
    const marker = randomHex(16);
    const variables: NodeJS.ProcessEnv = { WILCO_AGENT_ID: agent.key.pubkey, ...options.variables };
    const { file, args, cwd, env, lost } = await executor.prepare(command, { ...options, variables });
    const child = spawn(file, args, { cwd, env: { ...env, [MARKER_VARIABLE]: marker }, detached: true });
    await once(child, 'spawn').catch((error) => {
      checkLaunchable(deps);
      throw error;
    });
    if (lost)
      child.once(
        'exit',
        onAbort(lost, () => child.kill('SIGKILL')),
      );
    const runs = { agent: agent.key.pubkey, thread: variables.WILCO_THREAD, userHome: executor.userHome };
    return new RuntimeProcess(deps, child, marker, runs);
  }

  private constructor(deps: RuntimeDeps, child: ChildProcessWithoutNullStreams, marker: string, runs: ProcessOwner) {
    this.#deps = deps;
    this.pid = child.pid as number;
    this.stdin = child.stdin.on('error', (err) => deps.log.debug({ err }, 'The runtime does not read its input.'));
    this.stdout = child.stdout;
    this.stderr = child.stderr;
    this.#family = deps.processTracker.track(this.pid, marker, runs);
    this.recorded = deps.processTracker.refresh();
    this.#captureStderr();
    this.exited = this.#waitForExit(child);
  }

  /** Whether the process has exited or is being stopped. */
  get isEnding(): boolean {
    return this.#exited || this.#ending !== undefined;
  }

  get stderrTail(): string {
    return stripVTControlCharacters(this.#stderrTail).replaceAll('\0', '').trim();
  }

  /** Appends the end of the process's standard error to a sentence. */
  withStderr(sentence: string): string {
    const { stderrTail } = this;
    return stderrTail === '' ? sentence : `${sentence}: ${stderrTail}`;
  }

  async end(): Promise<void> {
    await this.#endFamily();
    await this.exited;
  }

  #endFamily(): Promise<void> {
    const { processTracker } = this.#deps;
    this.#ending ??= (async () => {
      // Closing its input may make the process exit, and leave orphans that are not recorded yet.
      if (!this.#exited) await processTracker.refresh();
      this.stdin.end();
      await processTracker.end(this.#family);
    })();
    return this.#ending;
  }

  async #waitForExit(child: ChildProcessWithoutNullStreams): Promise<ProcessExit> {
    const { clock } = this.#deps;
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exit = await new Promise<ProcessExit>((resolve) =>
      child.once('exit', (code, signal) => resolve({ code, signal })),
    );
    this.#exited = true;
    if (exit.signal === null) await settlesWithin(clock, OUTPUT_GRACE_MS, closed);
    await this.#endFamily();
    // An untracked process could keep the pipes open forever.
    await settlesWithin(clock, 2 * OUTPUT_GRACE_MS, closed);
    for (const pipe of [this.stdin, this.stdout, this.stderr]) pipe.destroy();
    return exit;
  }

  #captureStderr(): void {
    const { home, agent, log } = this.#deps;
    this.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderrTail = (this.#stderrTail + text).slice(-STDERR_TAIL_LENGTH);
      appendErrorLog(home, agent.name, text, log);
    });
  }
}

export const describeExit = ({ code, signal }: ProcessExit): string =>
  signal ? `was killed by ${signal}` : `exited with code ${code}`;

/** The shell's exit codes for a program, or its interpreter, that is not there or cannot be run. */
export const isCommandNotFound = ({ code }: ProcessExit): boolean => code === 126 || code === 127;
