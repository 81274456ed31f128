import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Home } from '../../home/home.ts';
import { messageOf } from '../../protocol/errors.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import { logPath, openLog } from '../logs.ts';
import { describeExit, PULSE, type Ready, untilReady } from './ipc.ts';
import { CLOSING, endSignal, GRACE } from './shutdown.ts';

export interface Keeping {
  home: Home;
  bin: [string, string];
  env: NodeJS.ProcessEnv;
  /** How long a part may give no pulse before it counts as hung. */
  hangMs: number;
  log: (line: string) => void;
}

const FIRST_PAUSE = SECOND / 4;
const LONGEST_PAUSE = 30 * SECOND;
/** A part that lived this long was well, so its pauses begin anew. */
const STEADY = MINUTE;
/** Loading code on a busy machine blocks a process before its first pulse. */
const START_ALLOWANCE = 30 * SECOND;

/** A child of the keeper, which is started again whenever it exits or hangs. */
export class KeptPart {
  readonly #name: 'relay' | 'host';
  readonly #keeping: Keeping;
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  #pause = FIRST_PAUSE;
  #ending = false;

  constructor(name: 'relay' | 'host', keeping: Keeping) {
    this.#name = name;
    this.#keeping = keeping;
  }

  /** A failure of this first start is the caller's to show. After it, the part is kept alive. */
  async start(flags: string[] = []): Promise<Ready> {
    const child = this.#spawn(flags);
    const ready = await this.#untilReady(child);
    this.#replaceOnExit(child);
    return ready;
  }

  async end(now: boolean): Promise<void> {
    this.#ending = true;
    clearTimeout(this.#restart);
    const child = this.#child;
    if (!child?.kill(endSignal(now))) return;
    child.kill('SIGCONT');
    const force = setTimeout(() => child.kill('SIGKILL'), (now ? 0 : GRACE) + CLOSING);
    await once(child, 'exit');
    clearTimeout(force);
  }

  #spawn(flags: string[]): ChildProcess {
    const { home, bin, env, log } = this.#keeping;
    const output = openLog(home, this.#name);
    const child = spawn(bin[0], [bin[1], this.#name, '--kept', ...flags], {
      cwd: home.dir,
      env,
      stdio: ['ignore', output, output, 'ipc'],
      // Out of the terminal's reach: Ctrl-C goes to the keeper, which ends the host before the relay.
      detached: true,
    });
    closeSync(output);
    this.#child = child;
    this.#watchPulse(child);
    child.on('error', (error) => log(`The ${this.#name} cannot be run: ${error.message}`));
    return child;
  }

  #untilReady(child: ChildProcess): Promise<Ready> {
    return untilReady(child, this.#name, logPath(this.#keeping.home, this.#name));
  }

  /** Silence is counted in our own ticks, not by a clock, so time in which the machine slept counts for nothing. */
  #watchPulse(child: ChildProcess): void {
    const { hangMs, log } = this.#keeping;
    let allowance = hangMs + START_ALLOWANCE;
    const ticks = setInterval(() => {
      allowance -= PULSE;
      if (allowance > 0) return;
      clearInterval(ticks);
      log(`The ${this.#name} (pid ${child.pid}) has given no sign of life for ${formatSpan(hangMs)}, and is killed.`);
      child.kill('SIGKILL');
    }, PULSE);
    child.on('message', () => {
      allowance = hangMs;
    });
    child.once('close', () => clearInterval(ticks));
  }

  #replaceOnExit(child: ChildProcess): void {
    const born = performance.now();
    child.once('close', () => {
      if (this.#ending) return;
      if (performance.now() - born > STEADY) this.#pause = FIRST_PAUSE;
      const when = this.#pause < SECOND ? 'now' : `in ${formatSpan(this.#pause)}`;
      this.#keeping.log(`The ${this.#name} (pid ${child.pid}) ${describeExit(child)}. It is started again ${when}.`);
      this.#restart = setTimeout(() => this.#startAgain(), this.#pause);
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE);
    });
  }

  #startAgain(): void {
    const { log } = this.#keeping;
    const child = this.#spawn([]);
    this.#replaceOnExit(child);
    this.#untilReady(child).then(
      () => log(`The ${this.#name} is back (pid ${child.pid}).`),
      (error) => log(messageOf(error)),
    );
  }
}
