// One agent's turns and its runtime. All that touches the world is passed in, so it can run on a fake clock.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { type HostedAgent, ownerOf } from '../home/agents.ts';
import { messageOf } from '../protocol/errors.ts';
import type { Turn, TurnOutcome } from '../protocol/internal.ts';
import type { TurnRef } from '../protocol/message-tags.ts';
import type { Clock } from './clock.ts';
import type { Courier } from './courier.ts';
import { Job, keyOf } from './job.ts';
import { type Entry, entryOf } from './outbox.ts';
import { toAnswer } from './parts.ts';
import { ASLEEP, type Runtime, type RuntimeState, type TurnEnd } from './runtimes/runtime.ts';
import { faultOfTurn } from './trust.ts';

export interface SupervisorParts {
  /** Throws if the agent is not known here. */
  loadAgent(pubkey: string): HostedAgent;
  makeRuntime(agent: HostedAgent): Runtime;
  courier: Pick<Courier, 'post' | 'report'>;
  clock: Clock;
  idleMs: number;
  log: Logger;
  /** Called when there is news for the relay. */
  onChange(): void;
}

type Ending = TurnEnd | Extract<TurnOutcome, { type: 'declined' }>;

export class Supervisor {
  readonly #pubkey: string;
  readonly #parts: SupervisorParts;
  readonly #jobs = new Map<string, Job>();
  /** The turns that have not begun, in the order in which they were handed out. */
  readonly #waiting = new Map<Job, Turn>();
  readonly #running = new Map<Job, Promise<unknown>>();
  #awake: { agent: HostedAgent; runtime: Runtime } | undefined;
  /** Starts and ends of the runtime happen one at a time, and no turn begins until all are done. */
  readonly #orders: Array<Promise<void>> = [];
  #starts = new AbortController();
  #callOffIdle: (() => void) | undefined;

  constructor(pubkey: string, parts: SupervisorParts) {
    this.#pubkey = pubkey;
    this.#parts = parts;
  }

  get jobs(): Job[] {
    return [...this.#jobs.values()];
  }

  state(): RuntimeState {
    return this.#awake?.runtime.state() ?? ASLEEP;
  }

  take(turn: Turn): void {
    if (this.#jobs.has(keyOf(turn))) return;
    this.#waiting.set(this.#add(turn), turn);
    this.#advance();
  }

  /** Posts what an earlier run of the host left in the outbox. */
  resume(entry: Entry): void {
    void this.#post(this.#add(entry), this.#parts.courier.post(entry));
  }

  /** Ends a turn that has lost its lease. An answer that it has already given is still posted. */
  stop(turn: TurnRef): void {
    const job = this.#jobs.get(keyOf(turn));
    if (!job) return;
    job.leased = false;
    job.interrupt();
    if (job.phase === 'waiting' || job.phase === 'stuck') this.#forget(job);
  }

  start(): Promise<void> {
    const { signal } = this.#starts;
    return this.#order(() => this.#wake().runtime.start(signal));
  }

  /** Releases every turn and ends the runtime. Resolves when no process is left. */
  halt(): Promise<void> {
    this.#starts.abort();
    this.#starts = new AbortController();
    for (const job of this.jobs) job.interrupt();
    return this.#order(async () => {
      await Promise.all(this.#running.values());
      await this.#awake?.runtime.end();
      this.#awake = undefined;
    });
  }

  /** Whether the runtime was made from other settings than these. */
  isOutdatedBy(agent: HostedAgent): boolean {
    // The attestation is signed afresh whenever an agent is placed.
    const settings = ({ key, authTag, ...rest }: HostedAgent): unknown => rest;
    return this.#awake !== undefined && !isDeepStrictEqual(settings(this.#awake.agent), settings(agent));
  }

  #order(step: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled(this.#orders)
      .then(step)
      .finally(() => {
        this.#orders.shift();
        this.#advance();
        this.#parts.onChange();
      });
    this.#orders.push(done);
    this.#advance();
    return done;
  }

  #wake(): { agent: HostedAgent; runtime: Runtime } {
    if (this.#awake) return this.#awake;
    const agent = this.#parts.loadAgent(this.#pubkey);
    this.#awake = { agent, runtime: this.#parts.makeRuntime(agent) };
    return this.#awake;
  }

  #advance(): void {
    for (const [job, turn] of this.#waiting) {
      if (job.signal.aborted || this.#mayBegin(job)) void this.#run(job, turn);
    }
    this.#callOffIdle?.();
    if (this.#awake && this.#orders.length + this.#waiting.size + this.#running.size === 0) {
      this.#callOffIdle = this.#parts.clock.after(this.#parts.idleMs, () => void this.halt());
    }
  }

  /** The relay keeps to these limits too, but it does not count a stopped turn that is still ending. */
  #mayBegin({ thread }: Job): boolean {
    const occupiesThread = (job: Job): boolean => job.thread === thread && ['running', 'posting'].includes(job.phase);
    const hasRoom = this.#running.size < (this.#awake?.agent.parallel ?? 1);
    return this.#orders.length === 0 && hasRoom && !this.jobs.some(occupiesThread);
  }

  async #run(job: Job, turn: Turn): Promise<void> {
    this.#waiting.delete(job);
    job.turn = turn;
    job.enter('running');
    const work = this.#work(job, turn).catch(
      (error): Ending => ({ type: 'error', detail: messageOf(error), retry: true }),
    );
    this.#running.set(job, work);
    const ending = await work;
    this.#running.delete(job);
    const detail = 'detail' in ending ? ending.detail : undefined;
    this.#parts.log.info({ agent: turn.agent, turn: keyOf(turn), ending: ending.type, detail }, 'A turn ended.');
    await this.#post(job, this.#send(job, turn, ending));
  }

  async #work(job: Job, turn: Turn): Promise<Ending> {
    if (job.signal.aborted) return { type: 'released' };
    const { agent, runtime } = this.#wake();
    const fault = faultOfTurn({ owner: ownerOf(agent), respondTo: agent.respondTo }, turn);
    if (fault) return { type: 'declined', detail: fault };
    if (turn.kept !== null) return { type: 'text', text: turn.kept };
    return runtime.run(turn, { signal: job.signal, onProgress: (tool) => job.noteProgress(tool) });
  }

  async #send(job: Job, turn: Turn, ending: Ending): Promise<boolean> {
    const { courier } = this.#parts;
    const answer = ending.type === 'text' ? toAnswer(ending.text) : '';
    if (answer !== '') return courier.post(entryOf(turn, answer));
    return !job.leased || courier.report(turn, ending.type === 'text' ? { type: 'final', events: [] } : ending);
  }

  async #post(job: Job, sent: Promise<boolean>): Promise<void> {
    job.enter('posting');
    this.#advance();
    const ended = await sent;
    if (ended || !job.leased) this.#forget(job);
    else job.enter('stuck');
    // A late answer may have closed the delivery. If it has not, the relay hands the newer attempt out again.
    for (const next of this.#waiting.keys()) if (next.delivery === job.delivery) this.#forget(next);
    this.#advance();
    this.#parts.onChange();
  }

  #add(turn: TurnRef & { thread: string }): Job {
    const job = new Job(turn, this.#parts.clock);
    this.#jobs.set(keyOf(job), job);
    return job;
  }

  #forget(job: Job): void {
    this.#jobs.delete(keyOf(job));
    this.#waiting.delete(job);
  }
}
