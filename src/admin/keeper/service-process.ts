import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Home } from '../../home/home.ts';
import { messageOf } from '../../protocol/errors.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import { logPath, openLog } from '../logs.ts';
import { describeExit, type ReadyInfo, WATCHDOG_PING_MS, waitUntilReady } from './ipc.ts';
import { CLOSE_TIMEOUT_MS, stopSignal, TURN_GRACE_MS } from './shutdown.ts';

export interface KeeperDeps {
  home: Home;
  bin: [string, string];
  env: NodeJS.ProcessEnv;
  /** How long a service may go without a watchdog ping before it counts as hung. */
  hangTimeoutMs: number;
  log: (line: string) => void;
}

/** Returns a promise if a restart is pointless until that resolves. */
type WaitUntilStartable = () => Promise<void> | undefined;

const MIN_RESTART_DELAY_MS = SECOND / 4;
const MAX_RESTART_DELAY_MS = 30 * SECOND;
/** A service that ran for this long was healthy, so its restart delay is reset. */
const HEALTHY_UPTIME_MS = MINUTE;
/** Extra time for the first ping, because loading code on a busy machine blocks a process. */
const STARTUP_ALLOWANCE_MS = 30 * SECOND;

/** The relay or the host as a child process of the keeper. It is restarted whenever it exits or hangs. */
export class ServiceProcess {
  readonly #name: 'relay' | 'host';
  readonly #deps: KeeperDeps;
  readonly #waitUntilStartable: WaitUntilStartable | undefined;
  #child: ChildProcess | undefined;
  #restartTimer: NodeJS.Timeout | undefined;
  #restartDelayMs = MIN_RESTART_DELAY_MS;
  #isStopping = false;

  constructor(name: 'relay' | 'host', deps: KeeperDeps, waitUntilStartable?: WaitUntilStartable) {
    this.#waitUntilStartable = waitUntilStartable;
    this.#name = name;
    this.#deps = deps;
  }

  /**
   * If this first start fails, the caller reports the error. After a successful start, the service is restarted as
   * needed.
   */
  async start(flags: string[] = []): Promise<ReadyInfo> {
    const child = this.#spawn(flags);
    const ready = await this.#waitForReady(child);
    this.#restartOnExit(child);
    return ready;
  }

  /** Like `start`, but a failed start is retried too. Returns why it failed, if it did. */
  async startOrKeepTrying(): Promise<string | undefined> {
    try {
      await this.start();
      return undefined;
    } catch (error) {
      this.#scheduleRestart(`The ${this.#name} did not start.`);
      return messageOf(error);
    }
  }

  async stop(now: boolean): Promise<void> {
    this.#isStopping = true;
    clearTimeout(this.#restartTimer);
    const child = this.#child;
    if (!child?.kill(stopSignal(now))) return;
    child.kill('SIGCONT');
    const killTimer = setTimeout(() => child.kill('SIGKILL'), (now ? 0 : TURN_GRACE_MS) + CLOSE_TIMEOUT_MS);
    await once(child, 'exit');
    clearTimeout(killTimer);
  }

  #spawn(flags: string[]): ChildProcess {
    const { home, bin, env, log } = this.#deps;
    const output = openLog(home, this.#name);
    const child = spawn(bin[0], [bin[1], this.#name, '--kept', ...flags], {
      cwd: home.dir,
      env,
      stdio: ['ignore', output, output, 'ipc'],
      // Detached from the terminal, so that Ctrl-C reaches only the keeper, which stops the host before the relay.
      detached: true,
    });
    closeSync(output);
    this.#child = child;
    this.#startWatchdog(child);
    child.on('error', (error) => log(`The ${this.#name} cannot be started: ${error.message}`));
    return child;
  }

  #waitForReady(child: ChildProcess): Promise<ReadyInfo> {
    return waitUntilReady(child, this.#name, logPath(this.#deps.home, this.#name));
  }

  /** Counts timer ticks instead of clock time, so that time while the machine was asleep does not count. */
  #startWatchdog(child: ChildProcess): void {
    const { hangTimeoutMs, log } = this.#deps;
    let remainingMs = hangTimeoutMs + STARTUP_ALLOWANCE_MS;
    const watchdog = setInterval(() => {
      remainingMs -= WATCHDOG_PING_MS;
      if (remainingMs > 0) return;
      clearInterval(watchdog);
      log(`The ${this.#name} (pid ${child.pid}) has not responded for ${formatSpan(hangTimeoutMs)}. Killing it.`);
      child.kill('SIGKILL');
    }, WATCHDOG_PING_MS);
    child.on('message', () => {
      remainingMs = hangTimeoutMs;
    });
    child.once('close', () => clearInterval(watchdog));
  }

  #restartOnExit(child: ChildProcess): void {
    const startedAt = performance.now();
    child.once('close', () => {
      if (performance.now() - startedAt > HEALTHY_UPTIME_MS) this.#restartDelayMs = MIN_RESTART_DELAY_MS;
      this.#scheduleRestart(`The ${this.#name} (pid ${child.pid}) ${describeExit(child)}.`);
    });
  }

  #scheduleRestart(why: string): void {
    if (this.#isStopping) return;
    const startable = this.#waitUntilStartable?.();
    if (startable) {
      void startable.then(() => this.#restart());
      return;
    }
    const when = this.#restartDelayMs < SECOND ? 'now' : `in ${formatSpan(this.#restartDelayMs)}`;
    this.#deps.log(`${why} Restarting it ${when}.`);
    this.#restartTimer = setTimeout(() => this.#restart(), this.#restartDelayMs);
    this.#restartDelayMs = Math.min(2 * this.#restartDelayMs, MAX_RESTART_DELAY_MS);
  }

  /** Never throws, because that would end the keeper, and the other service with it. */
  #restart(): void {
    if (this.#isStopping) return;
    const { log } = this.#deps;
    try {
      const child = this.#spawn([]);
      this.#restartOnExit(child);
      this.#waitForReady(child).then(
        () => log(`The ${this.#name} is back (pid ${child.pid}).`),
        (error) => log(messageOf(error)),
      );
    } catch (error) {
      this.#scheduleRestart(`The ${this.#name} cannot be started: ${messageOf(error)}.`);
    }
  }
}
