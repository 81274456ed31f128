import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tmux } from '../support/needs.ts';
import { type Env, killAll, withDescendants } from '../support/processes.ts';
import { type Scope, scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';

/** A cold start takes 12 s on two busy cores, and far longer on crowded ones. */
export const RUNTIME_TIMEOUT_MS = 150_000;

/** An Enter that comes sooner after a text is taken for part of a paste. */
const PASTE_DELAY_MS = 500;
const ENTER_RETRY_MS = 20_000;

/** A program in a terminal, with a tmux server of its own. */
export class Terminal {
  /** The pid of the program, not of tmux. */
  readonly pid: number;
  readonly #socket: string;
  readonly #env: Env;

  constructor(command: string[], { cwd, env }: { cwd: string; env: Env }, scope: Scope) {
    this.#socket = join(scratchDir(scope), 'tmux');
    this.#env = { ...env, LANG: 'C.UTF-8', SHELL: '/bin/sh' };
    const open = ['new-session', '-dP', '-F', '#{pid} #{pane_pid}', '-x', '200', '-y', '60', '-c', cwd];
    const pids = this.#tmux('-f', '/dev/null', 'set', '-g', 'remain-on-exit', 'on', ';', ...open, 'env', ...command);
    const [server, program] = pids.split(' ').map(Number);
    this.pid = program;
    scope.atEnd(() => killAll(withDescendants([server])));
    scope.onFailure(() => `--- ${command.join(' ')}, in ${cwd}\n${this.screen}`);
  }

  get screen() {
    return this.#tmux('capture-pane', '-pJ').replace(/\s*\n/g, '\n');
  }

  shows(text: string) {
    const poll = () => this.screen;
    return until(`the terminal shows "${text}"`, poll, (screen) => screen.includes(text), RUNTIME_TIMEOUT_MS);
  }

  press(key: string) {
    this.#tmux('send-keys', key);
  }

  /** Enter is pressed again only if it is surely lost: Gemini submits a text twice if it reads two at once. */
  async submit(text: string, hasBegun: () => unknown) {
    this.#tmux('send-keys', '-l', text);
    await this.shows(text);
    await sleep(PASTE_DELAY_MS);
    let pressedAt = -Infinity;
    const poll = () => {
      if (performance.now() - pressedAt > ENTER_RETRY_MS) {
        this.press('Enter');
        pressedAt = performance.now();
      }
      return hasBegun();
    };
    await until(`"${text}" is submitted`, poll, Boolean, RUNTIME_TIMEOUT_MS);
  }

  #tmux(...args: string[]) {
    return execFileSync(tmux.path as string, ['-S', this.#socket, ...args], { env: this.#env, encoding: 'utf8' });
  }
}
