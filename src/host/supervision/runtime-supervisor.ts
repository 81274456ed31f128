// When one agent's runtime starts, ends and is tried again.
import type { HostedAgent } from '../../home/agents.ts';
import type { Recovery } from '../../home/settings.ts';
import { messageOf } from '../../protocol/errors.ts';
import { DETAIL_LENGTH, type RuntimeReport } from '../../protocol/host-operations.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import { type Fault, faultOf } from '../runtimes/failures.ts';
import { presets } from '../runtimes/presets.ts';
import { ASLEEP, type Runtime } from '../runtimes/runtime.ts';
import * as rules from './health.ts';

export interface RuntimeSupervisorParts {
  /** Throws if the agent is not known here. */
  loadAgent(pubkey: string): HostedAgent;
  makeRuntime(agent: HostedAgent, onDeath: (detail: string) => void): Runtime;
  clock: Clock;
  relayTime(): number;
  idleMs: number;
  recovery: Recovery;
  /** Called when there is news for the relay. */
  onChange(): void;
}

export interface Turns {
  running(): Array<Promise<unknown>>;
  /** Begins those that may begin, and then calls `review`. */
  advance(): void;
}

/** The host's clock stands still while its machine sleeps, and a quota resets all the same. */
const LONGEST_WAIT = 30 * SECOND;

const loginAdvice = (agent: HostedAgent | undefined): string =>
  agent?.preset ? `run \`${presets[agent.preset].login}\` on its host` : 'log its runtime in on its host';

export class RuntimeSupervisor {
  readonly #pubkey: string;
  readonly #parts: RuntimeSupervisorParts;
  readonly #turns: Turns;
  #health = rules.HEALTHY;
  #awake: { agent: HostedAgent; runtime: Runtime } | undefined;
  /** Starts, trials and ends of the runtime happen one at a time, and no turn begins until all are done. */
  readonly #orders: Array<Promise<void>> = [];
  #starts = new AbortController();
  #trial: AbortController | undefined;
  #callOffIdle: (() => void) | undefined;
  #callOffRetry: (() => void) | undefined;
  /** When the next try is due by the host's own clock. */
  #due: { retryAt: number; at: number } | undefined;
  /** While it is set, nothing starts by itself. */
  stopped = false;

  constructor(pubkey: string, parts: RuntimeSupervisorParts, turns: Turns) {
    this.#pubkey = pubkey;
    this.#parts = parts;
    this.#turns = turns;
  }

  get isReady(): boolean {
    return this.#orders.length === 0 && this.#health.retryAt === null && !this.#isDueToEnd();
  }

  /** The agent as it was when its runtime was made. */
  get agent(): HostedAgent | undefined {
    return this.#awake?.agent;
  }

  report(): Omit<RuntimeReport, 'agent' | 'usage'> {
    const { hold, retryAt, restarts, error } = this.#health;
    const state = this.#awake?.runtime.state() ?? ASLEEP;
    return {
      ...state,
      status: retryAt !== null && !hold ? 'starting' : state.status,
      hold: hold && {
        reason: hold.reason,
        until: retryAt,
        resets: this.#health.resets,
        detail: hold.detail.slice(0, DETAIL_LENGTH),
      },
      restarts,
      error: error?.slice(0, DETAIL_LENGTH) ?? null,
    };
  }

  wake(): { agent: HostedAgent; runtime: Runtime } {
    if (this.#awake) return this.#awake;
    const agent = this.#parts.loadAgent(this.#pubkey);
    const onDeath = (detail: string): void => this.#apply(rules.afterDeath, detail);
    this.#awake = { agent, runtime: this.#parts.makeRuntime(agent, onDeath) };
    return this.#awake;
  }

  /** With `afresh`, a start that works ends any hold. One that fails leaves it, so that nothing flaps. */
  start({ afresh }: { afresh: boolean }): Promise<void> {
    const { signal } = this.#starts;
    if (afresh) this.#trial?.abort();
    return this.#order(async () => {
      try {
        await this.wake().runtime.start(signal);
      } catch (error) {
        this.noteFailure(faultOf(error), messageOf(error));
        throw error;
      }
      if (afresh) this.forgive();
    });
  }

  /** Resolves when no process is left. The caller interrupts the turns. */
  halt(): Promise<void> {
    this.#starts.abort();
    this.#starts = new AbortController();
    this.#trial?.abort();
    return this.#order(async () => {
      await Promise.all(this.#turns.running());
      await this.#end();
      if (!this.#health.hold) this.#health = rules.lifted(this.#health);
    });
  }

  forgive(): void {
    this.#health = rules.afresh(this.#health);
  }

  noteGoodTurn(): void {
    this.#health = rules.afterGoodTurn(this.#health);
  }

  noteFailure(fault: Fault, said: string): void {
    const detail = fault === 'login' ? `${loginAdvice(this.agent)}; ${said}` : said;
    this.#apply(rules.afterFailure, { fault, detail });
  }

  /** Whether to give up the request that has just failed. If so the hold goes with it, and other work can run. */
  blameRequest(): boolean {
    if (!rules.isRequestAtFault(this.#health)) return false;
    this.#apply(rules.afresh, undefined);
    return true;
  }

  /** Sets the timers. Called whenever a turn has begun or ended. */
  review(): void {
    this.#callOffIdle?.();
    this.#awaitRetry();
    if (!this.#awake || this.#orders.length + this.#turns.running().length > 0) return;
    const end = (): void => void this.#order(() => this.#end());
    if (this.#isDueToEnd()) end();
    else this.#callOffIdle = this.#parts.clock.after(this.#parts.idleMs, end);
  }

  #isDueToEnd(): boolean {
    return this.#health.spent && this.#awake !== undefined && this.#turns.running().length === 0;
  }

  #apply<Input>(
    rule: (health: rules.Health, input: Input, now: number, recovery: Recovery) => rules.Health,
    input: Input,
  ): void {
    this.#health = rule(this.#health, input, this.#parts.relayTime(), this.#parts.recovery);
    this.#awaitRetry();
    this.#parts.onChange();
  }

  #awaitRetry(): void {
    const { clock, relayTime } = this.#parts;
    const { retryAt } = this.#health;
    this.#callOffRetry?.();
    if (retryAt === null) return;
    // The relay's time is misjudged for a moment when this machine's clock is set, so either clock may end the wait.
    if (this.#due?.retryAt !== retryAt) this.#due = { retryAt, at: clock.now() + retryAt - relayTime() };
    if (this.stopped || this.#orders.length > 0) return;
    const { at } = this.#due;
    const left = (): number => Math.min(retryAt - relayTime(), at - clock.now());
    this.#callOffRetry = clock.after(Math.min(Math.max(0, left()), LONGEST_WAIT), () => {
      if (left() > 0) return this.#awaitRetry();
      const trial = new AbortController();
      this.#trial = trial;
      void this.#order(() => this.#retry(trial.signal));
    });
  }

  /** The hold stays while the runtime is tried, so that a trial that fails makes no attempt and no notice. */
  async #retry(signal: AbortSignal): Promise<void> {
    const { hold, resets } = this.#health;
    const asksModel = hold !== null && hold.reason !== 'crashed';
    try {
      if (!resets && !signal.aborted) await this.wake().runtime[asksModel ? 'probe' : 'start'](signal);
    } catch (error) {
      const fault = faultOf(error);
      const isUnexplained = fault === 'other' || fault === 'session';
      // Another error than the one that it was held for is for the work's own attempts to meet.
      if (!signal.aborted && !(isUnexplained && asksModel))
        return this.noteFailure(isUnexplained ? 'missing' : fault, messageOf(error));
    }
    const { relayTime, recovery } = this.#parts;
    this.#health = signal.aborted ? rules.postponed(this.#health, relayTime(), recovery) : rules.lifted(this.#health);
  }

  async #end(): Promise<void> {
    await this.#awake?.runtime.end();
    this.#awake = undefined;
    this.#health = { ...this.#health, spent: false };
  }

  #order(step: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled(this.#orders)
      .then(step)
      .finally(() => {
        this.#orders.shift();
        this.#turns.advance();
        this.#parts.onChange();
      });
    this.#orders.push(done);
    this.#turns.advance();
    return done;
  }
}
