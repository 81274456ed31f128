// A runtime's process, with all that it starts.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { Logger } from 'pino';
import type { HostedAgent } from '../../../home/agents.ts';
import type { Home } from '../../../home/home.ts';
import type { Runs } from '../../../home/processes.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { SECOND } from '../../../protocol/time.ts';
import { type Clock, settlesWithin } from '../../core/clock.ts';
import { logErrors } from '../../core/log-files.ts';
import { environmentOf } from '../environment.ts';
import { RuntimeFailure } from '../failures.ts';
import { checkDirectory, checkProgram } from './launch-checks.ts';
import { MARKER } from './process-table.ts';
import type { Family, ProcessTracker } from './process-tracker.ts';
import { SHELL } from './shell.ts';

export interface RuntimeParts {
  agent: HostedAgent;
  home: Home;
  processTracker: ProcessTracker;
  clock: Clock;
  log: Logger;
  /** Called when the runtime's state has changed. */
  onChange(): void;
  /** Called once for each process that should have lived on: it died, or never got ready. */
  onDeath(detail: string): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

const TAIL_LENGTH = 2000;
/** How long output may still come after the exit, from a child that has the same pipes. */
const LINGER = SECOND / 2;

/** Throws if the runtime's directory or first program is not there. */
export function checkLaunchable({ home, agent }: RuntimeParts): void {
  try {
    checkDirectory(agent);
    checkProgram(agent, environmentOf(home, agent));
  } catch (error) {
    throw new RuntimeFailure('missing', messageOf(error));
  }
}

export class RuntimeProcess {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves once the process is on record, so that it would not outlive a killed host unseen. */
  readonly recorded: Promise<unknown>;
  /** Resolves when the process and all its descendants have ended. */
  readonly gone: Promise<Exit>;
  readonly #parts: RuntimeParts;
  readonly #family: Family;
  #ending: Promise<void> | undefined;
  #exited = false;
  #tail = '';

  static async launch(
    parts: RuntimeParts,
    command: string,
    variables: NodeJS.ProcessEnv = {},
  ): Promise<RuntimeProcess> {
    const { agent, home } = parts;
    const marker = randomHex(16);
    const own = { WILCO_AGENT_ID: agent.key.pubkey, [MARKER]: marker };
    const env: NodeJS.ProcessEnv = { ...environmentOf(home, agent), ...own, ...variables };
    const child = spawn(SHELL, ['-c', command], { cwd: agent.cwd, env, detached: true });
    await once(child, 'spawn').catch((error) => {
      checkLaunchable(parts);
      throw error;
    });
    return new RuntimeProcess(parts, child, marker, {
      agent: agent.key.pubkey,
      thread: env.WILCO_THREAD,
      userHome: env.HOME,
    });
  }

  private constructor(parts: RuntimeParts, child: ChildProcessWithoutNullStreams, marker: string, runs: Runs) {
    this.#parts = parts;
    this.pid = child.pid as number;
    this.stdin = child.stdin.on('error', (err) => parts.log.debug({ err }, 'The runtime does not read its input.'));
    this.stdout = child.stdout;
    this.stderr = child.stderr;
    this.#family = parts.processTracker.follow(this.pid, marker, runs);
    this.recorded = parts.processTracker.take();
    this.#keepErrors();
    this.gone = this.#outlive(child);
  }

  /** Whether it has exited or is being ended. */
  get isOver(): boolean {
    return this.#exited || this.#ending !== undefined;
  }

  /** A sentence about the process, and then the end of its standard error. */
  withErrors(sentence: string): string {
    const tail = stripVTControlCharacters(this.#tail).replaceAll('\0', '').trim();
    return tail === '' ? sentence : `${sentence}: ${tail}`;
  }

  async end(): Promise<void> {
    await this.#endFamily();
    await this.gone;
  }

  #endFamily(): Promise<void> {
    const { processTracker } = this.#parts;
    this.#ending ??= (async () => {
      // The end of its input may make it exit, and leave orphans that were not yet counted.
      if (!this.#exited) await processTracker.take();
      this.stdin.end();
      await processTracker.end(this.#family);
    })();
    return this.#ending;
  }

  async #outlive(child: ChildProcessWithoutNullStreams): Promise<Exit> {
    const { clock } = this.#parts;
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exit = await new Promise<Exit>((resolve) => child.once('exit', (code, signal) => resolve({ code, signal })));
    this.#exited = true;
    if (exit.signal === null) await settlesWithin(clock, LINGER, closed);
    await this.#endFamily();
    // A process that escaped the census could hold the pipes for ever.
    await settlesWithin(clock, 2 * LINGER, closed);
    for (const pipe of [this.stdin, this.stdout, this.stderr]) pipe.destroy();
    return exit;
  }

  #keepErrors(): void {
    const { home, agent, log } = this.#parts;
    this.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#tail = (this.#tail + text).slice(-TAIL_LENGTH);
      logErrors(home, agent.name, text, log);
    });
  }
}

export const describeExit = ({ code, signal }: Exit): string =>
  signal ? `was killed by ${signal}` : `exited with code ${code}`;

/** The shell's exit codes for a program, or its interpreter, that is not there or cannot be run. */
export const isNotFound = ({ code }: Exit): boolean => code === 126 || code === 127;
