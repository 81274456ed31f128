// Sends one turn's changed steps to the relay. The turn never fails because of them, and waits for them only briefly.
import type { Logger } from 'pino';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { HostInput } from '../../protocol/host-operations.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';
import type { PlanItem } from '../../protocol/steps.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import { type Clock, settlesWithin, sleep, wakeUp } from '../core/clock.ts';
import type { TranscriptWriter } from '../core/log-files.ts';
import type { StepUpdate } from '../runtimes/runtime.ts';
import { OutputLog } from './output-log.ts';
import { StepList } from './step-list.ts';

export interface StepReporterDeps {
  sendSteps(agent: string, report: HostInput<'steps'>): Promise<unknown>;
  /** Aborts once the host has shut down. */
  closed: AbortSignal;
  clock: Clock;
  log: Pick<Logger, 'debug' | 'warn'>;
}

const INTERVAL_MS = SECOND / 2;
const MAX_RETRY_PAUSE_MS = 5 * SECOND;
/** How long an answer waits for the last steps. */
const FINAL_WAIT_MS = SECOND;
/** How long to keep trying after the turn has ended. */
const GIVE_UP_AFTER_MS = 60 * MINUTE;

export class StepReporter {
  readonly #turn: TurnRef & { agent: string };
  readonly #deps: StepReporterDeps;
  readonly #list = new StepList();
  #outputLog: OutputLog | undefined;
  #cancelStream: (() => void) | undefined;
  /** The version that the relay has confirmed. Each report has all that changed since, so none can be lost. */
  #savedVersion = 0;
  #sending: Promise<void> | undefined;
  /** Cuts the current pause short. */
  #hurry = new AbortController();
  #endedAt: number | undefined;
  #isRefused = false;

  constructor(turn: TurnRef & { agent: string }, deps: StepReporterDeps) {
    this.#turn = turn;
    this.#deps = deps;
  }

  update(update: StepUpdate, note: TranscriptWriter): void {
    if (this.#endedAt !== undefined) return;
    this.#outputLog ??= new OutputLog(note);
    this.#outputLog.add(update);
    this.#cancelStream ??= this.#deps.clock.after(INTERVAL_MS, () => {
      this.#cancelStream = undefined;
      this.#outputLog?.stream();
    });
    this.#list.update(update);
    this.#sendSoon();
  }

  setPlan(items: PlanItem[]): void {
    if (this.#endedAt !== undefined) return;
    this.#list.setPlan(items);
    this.#sendSoon();
  }

  /** Sends the last changes now. If that takes too long, it resolves anyway and keeps trying. */
  async end(): Promise<void> {
    const { clock } = this.#deps;
    this.#endedAt = clock.now();
    this.#cancelStream?.();
    this.#outputLog?.end();
    this.#list.end();
    wakeUp(this.#hurry);
    this.#sendSoon();
    if (this.#sending) await settlesWithin(clock, FINAL_WAIT_MS, this.#sending);
  }

  #sendSoon(): void {
    if (this.#savedVersion < this.#list.version) this.#sending ??= this.#sendUntilSaved();
  }

  async #sendUntilSaved(): Promise<void> {
    const { clock, closed } = this.#deps;
    let pause = INTERVAL_MS;
    do {
      await sleep(clock, pause, this.#hurry.signal);
      if (this.#hurry.signal.aborted) this.#hurry = new AbortController();
      pause = (await this.#send()) ? INTERVAL_MS : Math.min(2 * pause, MAX_RETRY_PAUSE_MS);
    } while (this.#savedVersion < this.#list.version && !closed.aborted && !this.#hasGivenUp());
    this.#sending = undefined;
  }

  #hasGivenUp(): boolean {
    if (this.#endedAt === undefined) return false;
    return this.#isRefused || this.#deps.clock.now() - this.#endedAt > GIVE_UP_AFTER_MS;
  }

  /** Resolves to whether the relay has saved the changes. */
  async #send(): Promise<boolean> {
    const { agent, delivery, attempt } = this.#turn;
    const changes = this.#list.changesAfter(this.#savedVersion);
    try {
      await this.#deps.sendSteps(agent, { delivery, attempt, ...changes });
      this.#savedVersion = changes.progress.version;
      this.#isRefused = false;
      return true;
    } catch (error) {
      const isRefused = !(error instanceof WilcoError && error.retryable);
      // The heartbeat reports a relay that cannot be reached.
      const level = isRefused && !this.#isRefused ? 'warn' : 'debug';
      this.#deps.log[level]({ delivery, attempt }, `Cannot save a turn's steps: ${messageOf(error)}`);
      this.#isRefused = isRefused;
      return false;
    }
  }
}
