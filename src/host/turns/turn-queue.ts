// Queues and runs one agent's turns. All I/O is injected, so the queue can run on a fake clock.

import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { confinementOf, type HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import { MAX_TURNS_WITHOUT_SLOT } from '../../protocol/approvals.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { RuntimeReport, Turn, TurnOutcome } from '../../protocol/host-operations.ts';
import { type TurnRef, turnKey } from '../../protocol/message-tags.ts';
import type { Connection } from '../../protocol/network-hosts.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { AnswerSender } from '../answers/answer-sender.ts';
import { createOutboxItem, type OutboxItem } from '../answers/outbox.ts';
import { toAnswer } from '../answers/split-answer.ts';
import type { Records } from '../core/records.ts';
import { addUsage, type DailyUsage, dailyLimitHold, turnsLeft, usageToday } from '../core/usage.ts';
import type { TurnEnd } from '../runtimes/runtime.ts';
import type { StepReporterDeps } from '../steps/step-reporter.ts';
import { RuntimeSupervisor, type RuntimeSupervisorDeps } from '../supervision/runtime-supervisor.ts';
import { findProblemWithTurn } from '../trust/verify.ts';
import { runAttempt } from './attempt.ts';
import { mayConnect } from './connections.ts';
import { FollowUps } from './follow-ups.ts';
import { Job } from './job.ts';

export interface TurnQueueDeps extends RuntimeSupervisorDeps, StepReporterDeps {
  answerSender: Pick<AnswerSender, 'post' | 'report'>;
  records: Records;
  ownerKeys(): OwnerKeys;
  isSandboxedHere(pubkey: string): boolean;
  /** Called after a turn whose outcome the relay no longer wants. */
  onStoppedTurn?(turn: Turn): void;
  log: Logger;
}

type Ending = TurnEnd | Extract<TurnOutcome, { type: 'declined' }>;

/**
 * The settings that affect the runtime. The attestation is re-signed whenever an agent is placed, and the runtime does
 * not use `dailyLimit` or `respondTo`.
 */
const runtimeSettings = ({ key, authTag, dailyLimit, respondTo, ...rest }: HostedAgent): unknown => rest;

function findTrustProblem(
  agent: HostedAgent,
  turn: Turn,
  { ownerKeys, isSandboxedHere }: TurnQueueDeps,
): string | null {
  const { name, respondTo } = agent;
  return findProblemWithTurn(
    { name, owner: ownerKeys(), respondTo, confinement: confinementOf(agent), isSandboxedHere },
    turn,
  );
}

export class TurnQueue {
  readonly supervisor: RuntimeSupervisor;
  readonly followUps: FollowUps;
  readonly #pubkey: string;
  readonly #deps: TurnQueueDeps;
  readonly #jobs = new Map<string, Job>();
  /** The turns that have not started, in the order that they were assigned. */
  readonly #waiting = new Map<Job, Turn>();
  readonly #running = new Map<Job, Promise<unknown>>();
  /** The agent's settings, as last read from its file. */
  #agent: HostedAgent | undefined;
  #dailyUsage: DailyUsage | undefined;

  constructor(pubkey: string, deps: TurnQueueDeps) {
    this.#pubkey = pubkey;
    this.#deps = deps;
    this.#dailyUsage = deps.records.usage(pubkey).read();
    this.followUps = new FollowUps(deps.records.followUps(pubkey), deps.log);
    this.supervisor = new RuntimeSupervisor(pubkey, deps, {
      running: () => [...this.#running.values()],
      advance: () => this.#advance(),
      onFollowUp: (followUp) => {
        this.followUps.add(followUp);
        deps.onChange();
      },
      onBackgroundWork: (deliveries) => this.followUps.expect(deliveries),
      mayConnect: (connection) => this.#mayConnect(connection),
    });
  }

  get jobs(): Job[] {
    return [...this.#jobs.values()];
  }

  report(): RuntimeReport {
    const { hold, ...state } = this.supervisor.report();
    const dailyUsage = this.#usageToday();
    const { until: _, ...usage } = dailyUsage;
    return {
      agent: this.#pubkey,
      ...state,
      hold: hold ?? (this.#agent ? dailyLimitHold(dailyUsage, this.#agent) : null),
      usage,
    };
  }

  /**
   * Applies the agent's current settings. A change stops the runtime and lifts its hold, since it may fix the cause.
   */
  applySettings(agent: HostedAgent): void {
    const before = this.supervisor.agent ?? this.#agent;
    this.#agent = agent;
    for (const job of this.#running.keys())
      if (job.turn && findTrustProblem(agent, job.turn, this.#deps)) job.interrupt();
    if (!before || isDeepStrictEqual(runtimeSettings(before), runtimeSettings(agent))) return;
    void this.halt();
    this.supervisor.clearFailures();
  }

  enqueue(turn: Turn): void {
    if (this.#jobs.has(turnKey(turn))) return;
    this.#waiting.set(this.#add(turn), turn);
    this.#advance();
  }

  /** Posts what an earlier run of the host left in the outbox. */
  resume(item: OutboxItem): void {
    void this.#post(this.#add(item), this.#deps.answerSender.post(item));
  }

  /** Stops a turn that has lost its lease. If the turn has already answered, the answer is still posted. */
  stop(turn: TurnRef): void {
    const job = this.#jobs.get(turnKey(turn));
    if (!job) return;
    job.isClaimed = false;
    job.interrupt();
    if (job.phase === 'waiting' || job.phase === 'stuck') this.#remove(job);
  }

  /** Releases every turn and stops the runtime. Resolves when no process is left. */
  halt(): Promise<void> {
    for (const job of this.jobs) job.interrupt();
    return this.supervisor.halt();
  }

  async #mayConnect(connection: Connection): Promise<boolean> {
    const { records, log } = this.#deps;
    const { agent } = this.supervisor;
    if (!agent) return false;
    return mayConnect(connection, {
      agent,
      rules: records.rules(this.#pubkey).read()?.rules ?? [],
      turns: [...this.#running.keys()].flatMap((job) => job.asConnectingTurn(agent.cwd) ?? []),
      onBlocked: (explanation) => log.info({ agent: agent.name }, explanation),
    });
  }

  #usageToday(): DailyUsage {
    return usageToday(this.#dailyUsage, this.#deps.relayTime());
  }

  #recordUsage(used: Partial<Usage>): void {
    this.#dailyUsage = addUsage(this.#usageToday(), used);
    this.#deps.records.usage(this.#pubkey).write(this.#dailyUsage);
  }

  /** A turn that was assigned before the relay knew of a hold is released at once. */
  #shouldRelease({ signal }: Job): boolean {
    return signal.aborted || this.report().hold !== null;
  }

  #advance(): void {
    for (const [job, turn] of this.#waiting) {
      if (this.#shouldRelease(job) || this.#canStart(job)) void this.#run(job, turn);
    }
    this.supervisor.updateTimers();
  }

  /** The relay enforces these limits too, but it does not count a stopped turn that is still shutting down. */
  #canStart({ thread }: Job): boolean {
    const occupiesThread = (job: Job): boolean => job.thread === thread && ['running', 'posting'].includes(job.phase);
    const yielded = Math.min(this.jobs.filter((job) => job.yieldsSlot).length, MAX_TURNS_WITHOUT_SLOT);
    const maxRunning = Math.min(
      (this.supervisor.agent?.parallel ?? 1) + yielded,
      turnsLeft(this.#usageToday(), this.#agent?.dailyLimit ?? null),
    );
    return this.supervisor.isReady && this.#running.size < maxRunning && !this.jobs.some(occupiesThread);
  }

  async #run(job: Job, turn: Turn): Promise<void> {
    this.#waiting.delete(job);
    job.turn = turn;
    job.setPhase('running');
    const work = this.#work(job, turn).catch(
      (error): Ending => ({ type: 'error', detail: messageOf(error), retry: true }),
    );
    this.#running.set(job, work);
    const ending = await work;
    this.#running.delete(job);
    const detail = 'detail' in ending ? ending.detail : undefined;
    this.#deps.log.info({ agent: turn.agent, turn: turnKey(turn), ending: ending.type, detail }, 'A turn ended.');
    await this.#post(job, this.#send(job, turn, ending));
  }

  async #work(job: Job, turn: Turn): Promise<Ending> {
    if (this.#shouldRelease(job)) return { type: 'released' };
    const { supervisor, followUps } = this;
    job.hasWorktree = Boolean(supervisor.ensureRuntime().agent.worktree);
    // Reread the file, because who may ask can change while the runtime is running.
    const problem = findTrustProblem(this.#deps.loadAgent(this.#pubkey), turn, this.#deps);
    if (problem) return { type: 'declined', detail: problem };
    if (turn.refusedAnswer !== null) return { type: 'text', text: turn.refusedAnswer };
    return runAttempt(job, turn, { ...this.#deps, supervisor, followUps, onUsage: (used) => this.#recordUsage(used) });
  }

  async #send(job: Job, turn: Turn, ending: Ending): Promise<boolean> {
    const { answerSender } = this.#deps;
    const { usage } = job;
    await job.steps.end();
    const [text, files = []] = ending.type === 'text' ? [toAnswer(ending.text), ending.files] : [''];
    if (text !== '' || files.length > 0) return answerSender.post({ ...createOutboxItem(turn, text, files), usage });
    if (job.isClaimed)
      return answerSender.report({ ...turn, usage }, ending.type === 'text' ? { type: 'final', events: [] } : ending);
    this.#deps.onStoppedTurn?.(turn);
    return usage ? answerSender.report({ ...turn, task: undefined, usage }, { type: 'released' }) : true;
  }

  async #post(job: Job, sent: Promise<boolean>): Promise<void> {
    job.setPhase('posting');
    this.#advance();
    const ended = await sent;
    if (ended || !job.isClaimed) this.#remove(job);
    else job.setPhase('stuck');
    // A late answer may have closed the delivery. If not, the relay assigns the newer attempt again.
    for (const next of this.#waiting.keys()) if (next.delivery === job.delivery) this.#remove(next);
    this.#advance();
    this.#deps.onChange();
  }

  #add(turn: Turn | OutboxItem): Job {
    const job = new Job(turn, this.#deps);
    this.#jobs.set(turnKey(job), job);
    return job;
  }

  #remove(job: Job): void {
    this.#jobs.delete(turnKey(job));
    this.#waiting.delete(job);
  }
}
