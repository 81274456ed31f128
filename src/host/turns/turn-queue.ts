// One agent's turns. All that touches the world is passed in, so it can run on a fake clock.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { type HostedAgent, ownerOf } from '../../home/agents.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/host-operations.ts';
import { type TurnRef, turnKey } from '../../protocol/message-tags.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { AnswerSender } from '../answers/answer-sender.ts';
import { type OutboxItem, outboxItemOf } from '../answers/outbox.ts';
import { toAnswer } from '../answers/parts.ts';
import type { Records } from '../core/records.ts';
import { limitHold, type Tally, today, turnsLeft, withUsage } from '../core/usage.ts';
import type { TurnEnd } from '../runtimes/runtime.ts';
import { RuntimeSupervisor, type RuntimeSupervisorParts } from '../supervision/runtime-supervisor.ts';
import { faultOfTurn } from '../trust/verify.ts';
import { attempt } from './attempt.ts';
import { Job } from './job.ts';

export interface TurnQueueParts extends RuntimeSupervisorParts {
  answerSender: Pick<AnswerSender, 'post' | 'report'>;
  records: Records;
  log: Logger;
}

type Ending = TurnEnd | Extract<TurnOutcome, { type: 'declined' }>;

/** The attestation is signed afresh whenever an agent is placed, and the runtime knows nothing of the other two. */
const runtimeSettings = ({ key, authTag, dailyLimit, respondTo, ...rest }: HostedAgent): unknown => rest;

const distrustOf = (agent: HostedAgent, turn: Turn): string | null =>
  faultOfTurn({ name: agent.name, owner: ownerOf(agent), respondTo: agent.respondTo }, turn);

export class TurnQueue {
  readonly supervisor: RuntimeSupervisor;
  readonly #pubkey: string;
  readonly #parts: TurnQueueParts;
  readonly #jobs = new Map<string, Job>();
  /** The turns that have not begun, in the order in which they were handed out. */
  readonly #waiting = new Map<Job, Turn>();
  readonly #running = new Map<Job, Promise<unknown>>();
  /** As its file last read. */
  #agent: HostedAgent | undefined;
  #tally: Tally | undefined;

  constructor(pubkey: string, parts: TurnQueueParts) {
    this.#pubkey = pubkey;
    this.#parts = parts;
    this.#tally = parts.records.usage(pubkey).read();
    this.supervisor = new RuntimeSupervisor(pubkey, parts, {
      running: () => [...this.#running.values()],
      advance: () => this.#advance(),
    });
  }

  get jobs(): Job[] {
    return [...this.#jobs.values()];
  }

  report(): RuntimeReport {
    const { hold, ...state } = this.supervisor.report();
    const tally = this.#today();
    const { until: _, ...usage } = tally;
    return { agent: this.#pubkey, ...state, hold: hold ?? (this.#agent ? limitHold(tally, this.#agent) : null), usage };
  }

  /** Takes the agent's settings as they are now. New ones end its runtime, and may have mended what held it. */
  follow(agent: HostedAgent): void {
    const before = this.supervisor.agent ?? this.#agent;
    this.#agent = agent;
    for (const job of this.#running.keys()) if (job.turn && distrustOf(agent, job.turn)) job.interrupt();
    if (!before || isDeepStrictEqual(runtimeSettings(before), runtimeSettings(agent))) return;
    void this.halt();
    this.supervisor.forgive();
  }

  take(turn: Turn): void {
    if (this.#jobs.has(turnKey(turn))) return;
    this.#waiting.set(this.#add(turn), turn);
    this.#advance();
  }

  /** Posts what an earlier run of the host left in the outbox. */
  resume(entry: OutboxItem): void {
    void this.#post(this.#add(entry), this.#parts.answerSender.post(entry));
  }

  /** Ends a turn that has lost its lease. An answer that it has already given is still posted. */
  stop(turn: TurnRef): void {
    const job = this.#jobs.get(turnKey(turn));
    if (!job) return;
    job.leased = false;
    job.interrupt();
    if (job.phase === 'waiting' || job.phase === 'stuck') this.#forget(job);
  }

  /** Releases every turn and ends the runtime. Resolves when no process is left. */
  halt(): Promise<void> {
    for (const job of this.jobs) job.interrupt();
    return this.supervisor.halt();
  }

  #today(): Tally {
    return today(this.#tally, this.#parts.relayTime());
  }

  #count(used: Partial<Usage>): void {
    this.#tally = withUsage(this.#today(), used);
    this.#parts.records.usage(this.#pubkey).write(this.#tally);
  }

  /** A turn that was handed out before the relay heard of a hold goes straight back. */
  #isToBeReleased({ signal }: Job): boolean {
    return signal.aborted || this.report().hold !== null;
  }

  #advance(): void {
    for (const [job, turn] of this.#waiting) {
      if (this.#isToBeReleased(job) || this.#mayBegin(job)) void this.#run(job, turn);
    }
    this.supervisor.review();
  }

  /** The relay keeps to these limits too, but it does not count a stopped turn that is still ending. */
  #mayBegin({ thread }: Job): boolean {
    const occupiesThread = (job: Job): boolean => job.thread === thread && ['running', 'posting'].includes(job.phase);
    const room = Math.min(
      this.supervisor.agent?.parallel ?? 1,
      turnsLeft(this.#today(), this.#agent?.dailyLimit ?? null),
    );
    return this.supervisor.isReady && this.#running.size < room && !this.jobs.some(occupiesThread);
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
    this.#parts.log.info({ agent: turn.agent, turn: turnKey(turn), ending: ending.type, detail }, 'A turn ended.');
    await this.#post(job, this.#send(job, turn, ending));
  }

  async #work(job: Job, turn: Turn): Promise<Ending> {
    if (this.#isToBeReleased(job)) return { type: 'released' };
    const { supervisor } = this;
    supervisor.wake();
    // From its file, since who may ask can change while its runtime lives.
    const fault = distrustOf(this.#parts.loadAgent(this.#pubkey), turn);
    if (fault) return { type: 'declined', detail: fault };
    if (turn.kept !== null) return { type: 'text', text: turn.kept };
    return attempt(job, turn, { ...this.#parts, supervisor, onUsage: (used) => this.#count(used) });
  }

  async #send(job: Job, turn: Turn, ending: Ending): Promise<boolean> {
    const { answerSender } = this.#parts;
    const answer = ending.type === 'text' ? toAnswer(ending.text) : '';
    if (answer !== '') return answerSender.post(outboxItemOf(turn, answer));
    return !job.leased || answerSender.report(turn, ending.type === 'text' ? { type: 'final', events: [] } : ending);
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
    this.#jobs.set(turnKey(job), job);
    return job;
  }

  #forget(job: Job): void {
    this.#jobs.delete(turnKey(job));
    this.#waiting.delete(job);
  }
}
