// Starts, stops and retries one agent's runtime.

import type { HostedAgent } from '../../home/agents.ts';
import type { RecoverySettings } from '../../home/settings.ts';
import { messageOf } from '../../protocol/errors.ts';
import { MAX_DETAIL_LENGTH, type RuntimeReport } from '../../protocol/host-operations.ts';
import type { SlashCommand } from '../../protocol/hosting.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import { type FailureKind, failureKindOf } from '../runtimes/failures.ts';
import { loginAdvice } from '../runtimes/presets.ts';
import { type AgentEvents, ASLEEP, type Runtime } from '../runtimes/runtime.ts';
import * as rules from './health.ts';

export interface RuntimeSupervisorDeps {
  /** Throws if the agent is not on this host. */
  loadAgent(pubkey: string): HostedAgent;
  createRuntime(agent: HostedAgent, events: AgentEvents): Runtime;
  clock: Clock;
  relayTime(): number;
  idleMs: number;
  recovery: RecoverySettings;
  /** Called when there is a change to report to the relay. */
  onChange(): void;
}

export interface SupervisedTurns extends Omit<AgentEvents, 'onDeath'> {
  running(): Array<Promise<unknown>>;
  /** Starts the turns that can start, and then calls `updateTimers`. */
  advance(): void;
}

/** Recheck at least this often: the host's clock pauses while the machine sleeps, but a quota still resets. */
const MAX_TIMER_MS = 30 * SECOND;

export class RuntimeSupervisor {
  readonly #pubkey: string;
  readonly #deps: RuntimeSupervisorDeps;
  readonly #turns: SupervisedTurns;
  #health = rules.HEALTHY;
  #loaded: { agent: HostedAgent; runtime: Runtime } | undefined;
  /** Starts, retries and stops run one at a time, and no turn starts until all of them are done. */
  readonly #pendingSteps: Array<Promise<void>> = [];
  #startAbort = new AbortController();
  #retryAbort: AbortController | undefined;
  #cancelIdleTimer: (() => void) | undefined;
  #cancelRetryTimer: (() => void) | undefined;
  /** When the next retry is due, by the host's own clock. */
  #due: { retryAt: number; at: number } | undefined;
  /** While this is set, nothing starts automatically. */
  stopped = false;

  constructor(pubkey: string, deps: RuntimeSupervisorDeps, turns: SupervisedTurns) {
    this.#pubkey = pubkey;
    this.#deps = deps;
    this.#turns = turns;
  }

  get isReady(): boolean {
    return this.#pendingSteps.length === 0 && this.#health.retryAt === null && !this.#shouldReplaceProcess();
  }

  /** The agent's settings from when its runtime was created. */
  get agent(): HostedAgent | undefined {
    return this.#loaded?.agent;
  }

  report(): Omit<RuntimeReport, 'agent' | 'usage'> {
    const { hold, retryAt, restarts, error } = this.#health;
    const state = this.#loaded?.runtime.state() ?? ASLEEP;
    return {
      ...state,
      status: retryAt !== null && !hold ? 'starting' : state.status,
      hold: hold && {
        ...hold,
        until: retryAt,
        resets: this.#health.resets,
        detail: hold.detail.slice(0, MAX_DETAIL_LENGTH),
      },
      restarts,
      error: error?.slice(0, MAX_DETAIL_LENGTH) ?? null,
    };
  }

  ensureRuntime(): { agent: HostedAgent; runtime: Runtime } {
    if (this.#loaded) return this.#loaded;
    const agent = this.#deps.loadAgent(this.#pubkey);
    const onDeath = (detail: string): void => this.#apply(rules.afterDeath, detail);
    const { onFollowUp, onBackgroundWork, mayConnect } = this.#turns;
    this.#loaded = {
      agent,
      runtime: this.#deps.createRuntime(agent, { onDeath, onFollowUp, onBackgroundWork, mayConnect }),
    };
    return this.#loaded;
  }

  /** With `clearHold`, a successful start lifts any hold. A failed start leaves it, so the status does not flap. */
  start({ clearHold }: { clearHold: boolean }): Promise<void> {
    const { signal } = this.#startAbort;
    if (clearHold) this.#retryAbort?.abort();
    return this.#enqueue(async () => {
      try {
        await this.ensureRuntime().runtime.start(signal);
      } catch (error) {
        this.recordFailure(failureKindOf(error), messageOf(error));
        throw error;
      }
      if (clearHold) this.clearFailures();
    });
  }

  /** Resolves when no process is left. The caller interrupts the turns. */
  halt(): Promise<void> {
    this.#startAbort.abort();
    this.#startAbort = new AbortController();
    this.#retryAbort?.abort();
    return this.#enqueue(async () => {
      await Promise.all(this.#turns.running());
      await this.#end();
      if (!this.#health.hold) this.#health = rules.liftHold(this.#health);
    });
  }

  clearFailures(): void {
    this.#health = rules.resetHealth(this.#health);
  }

  recordGoodTurn(): void {
    this.#health = rules.afterGoodTurn(this.#health);
  }

  recordFailure(failureKind: FailureKind, cause: string): void {
    const { agent } = this;
    const detail = failureKind === 'login' && agent ? `${loginAdvice(agent)} on its host; ${cause}` : cause;
    const failure: rules.Failure = { kind: failureKind, detail };
    this.#apply(rules.afterFailure, failure);
  }

  /** Whether to give up on the request that just failed. If so, the hold is lifted so that other work can run. */
  giveUpIfRequestIsCause(): boolean {
    if (!rules.isRequestTheCause(this.#health)) return false;
    this.#apply(rules.resetHealth, undefined);
    return true;
  }

  /** Sets the idle and retry timers. Called whenever a turn starts or ends. */
  updateTimers(): void {
    this.#cancelIdleTimer?.();
    this.#scheduleRetry();
    if (!this.#loaded || this.#pendingSteps.length + this.#turns.running().length > 0) return;
    const end = (): void => void this.#enqueue(() => this.#end());
    const sleepIfIdle = (): void => (this.#loaded?.runtime.hasBackgroundWork?.() ? this.updateTimers() : end());
    if (this.#shouldReplaceProcess()) end();
    else this.#cancelIdleTimer = this.#deps.clock.after(this.#deps.idleMs, sleepIfIdle);
  }

  /** The runtime may have to start to list them, so this waits its turn with other starts and stops. */
  async slashCommands(): Promise<SlashCommand[]> {
    let commands: SlashCommand[] = [];
    const { signal } = this.#startAbort;
    if (this.stopped) return commands;
    await this.#enqueue(async () => {
      commands = (await this.ensureRuntime().runtime.slashCommands?.(signal)) ?? [];
    });
    return commands;
  }

  /** Runs `work` with the runtime loaded, though not started, and while it can be neither started nor stopped. */
  withRuntime(work: () => Promise<void>): Promise<void> {
    return this.#enqueue(() => {
      const wasAsleep = !this.#loaded;
      this.ensureRuntime();
      return work().finally(() => wasAsleep && this.#end());
    });
  }

  #shouldReplaceProcess(): boolean {
    const { needsNewProcess, hold } = this.#health;
    if (!needsNewProcess || !this.#loaded || this.#turns.running().length > 0) return false;
    // A few errors are no reason to end background work, but a hold cannot lift without a new process.
    return hold !== null || !this.#loaded.runtime.hasBackgroundWork?.();
  }

  #apply<Input>(
    rule: (health: rules.Health, input: Input, now: number, recovery: RecoverySettings) => rules.Health,
    input: Input,
  ): void {
    this.#health = rule(this.#health, input, this.#deps.relayTime(), this.#deps.recovery);
    this.#scheduleRetry();
    this.#deps.onChange();
  }

  #scheduleRetry(): void {
    const { clock, relayTime } = this.#deps;
    const { retryAt } = this.#health;
    this.#cancelRetryTimer?.();
    if (retryAt === null) return;
    // Setting this machine's clock briefly skews its estimate of the relay's time, so either clock may end the wait.
    if (this.#due?.retryAt !== retryAt) this.#due = { retryAt, at: clock.now() + retryAt - relayTime() };
    if (this.stopped || this.#pendingSteps.length > 0) return;
    const { at } = this.#due;
    const remaining = (): number => Math.min(retryAt - relayTime(), at - clock.now());
    this.#cancelRetryTimer = clock.after(Math.min(Math.max(0, remaining()), MAX_TIMER_MS), () => {
      if (remaining() > 0) return this.#scheduleRetry();
      const retryAbort = new AbortController();
      this.#retryAbort = retryAbort;
      void this.#enqueue(() => this.#retry(retryAbort.signal));
    });
  }

  /** The hold stays in place during the retry, so that a failed retry uses no attempt and posts no notice. */
  async #retry(signal: AbortSignal): Promise<void> {
    const { hold, resets } = this.#health;
    const needsProbe = hold !== null && hold.reason !== 'crashed';
    try {
      if (!resets && !signal.aborted) await this.ensureRuntime().runtime[needsProbe ? 'probe' : 'start'](signal);
    } catch (error) {
      const kind = failureKindOf(error);
      const isUnexplained = kind === 'other' || kind === 'session' || kind === 'refused';
      // If a probe hits a different error from the one behind the hold, lift the hold and let the turns report it.
      if (!signal.aborted && !(isUnexplained && needsProbe))
        return this.recordFailure(isUnexplained ? 'missing' : kind, messageOf(error));
    }
    const { relayTime, recovery } = this.#deps;
    this.#health = signal.aborted
      ? rules.postponeRetry(this.#health, relayTime(), recovery)
      : rules.liftHold(this.#health);
  }

  async #end(): Promise<void> {
    await this.#loaded?.runtime.end();
    this.#loaded = undefined;
    this.#health = { ...this.#health, needsNewProcess: false };
  }

  #enqueue(step: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled(this.#pendingSteps)
      .then(step)
      .finally(() => {
        this.#pendingSteps.shift();
        this.#turns.advance();
        this.#deps.onChange();
      });
    this.#pendingSteps.push(done);
    this.#turns.advance();
    return done;
  }
}
