import { type Draft, MAX_DRAFT_LENGTH, MAX_TOOL_LENGTH, NO_DRAFT } from '../../protocol/activity.ts';
import type { ActivityReport, Turn, TurnReport } from '../../protocol/host-operations.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';
import type { Question } from '../../protocol/questions.ts';
import type { TurnUsage } from '../../protocol/usage.ts';
import type { Clock } from '../core/clock.ts';
import type { ApprovalRequest } from '../rules/match.ts';
import type { TurnControl } from '../runtimes/runtime.ts';
import { StepReporter, type StepReporterDeps } from '../steps/step-reporter.ts';
import { Approvals, type Verdict } from './approvals.ts';
import type { ConnectingTurn } from './connections.ts';
import { type QuestionOutcome, Questions } from './questions.ts';

/**
 * `posting`: the outcome is being sent to the relay.
 * `stuck`: the relay refused the outcome. The job stays in the heartbeat until the relay ends it. Otherwise the turn
 * would be offered and run again.
 */
export type JobPhase = 'waiting' | 'running' | 'posting' | 'stuck';

/** A turn on this host, from when the relay assigns it until the relay has its outcome. */
export class Job {
  readonly delivery: string;
  readonly attempt: number;
  readonly thread: string;
  /** False once the relay has said `stop`. */
  isClaimed = true;
  /** Set once the turn has started. */
  turn: Turn | undefined;
  /** Set while an attempt runs. */
  control: TurnControl | undefined;
  /** Where the attempt works, once that is known. */
  directory: string | undefined;
  /** Whether the turn has a worktree of its own. */
  hasWorktree = false;
  /** Set once the runtime has been given work, which makes the attempt count as a turn. */
  usage: TurnUsage | undefined;
  readonly approvals = new Approvals();
  readonly questions = new Questions();
  readonly steps: StepReporter;
  readonly #connections: ConnectingTurn['connections'] = new Map();
  readonly #clock: Clock;
  readonly #interruption = new AbortController();
  #phase: JobPhase = 'waiting';
  #tool: string | null = null;
  #draft = NO_DRAFT;
  #progressAt: number;
  /** How long an exec agent's command had run when that was last counted. */
  #command: { ms: number; countedAt: number } | undefined;

  constructor(
    { delivery, attempt, thread, agent }: TurnRef & { thread: string; agent: string },
    deps: StepReporterDeps,
  ) {
    const { clock } = deps;
    this.steps = new StepReporter({ delivery, attempt, agent }, deps);
    this.delivery = delivery;
    this.attempt = attempt;
    this.thread = thread;
    this.#clock = clock;
    this.#progressAt = clock.now();
  }

  get phase(): JobPhase {
    return this.#phase;
  }

  /** A turn that waits for a person may have edits half done, so only one in its own worktree lets another start. */
  get yieldsSlot(): boolean {
    return this.hasWorktree && this.approvals.report().length + this.questions.report().length > 0;
  }

  get signal(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Undefined unless the turn can still ask its owner. */
  asConnectingTurn(agentDirectory: string): ConnectingTurn | undefined {
    const { control, directory = agentDirectory } = this;
    if (!control || this.signal.aborted) return undefined;
    return { control, directory, hasToolRunning: this.#tool !== null, connections: this.#connections };
  }

  setPhase(phase: JobPhase): void {
    this.#phase = phase;
    this.approvals.denyAll();
    this.questions.withdrawAll();
    this.recordProgress(null);
  }

  recordProgress(tool: string | null, draft: Draft = NO_DRAFT): void {
    this.#draft = draft;
    this.#tool = tool?.slice(0, MAX_TOOL_LENGTH) ?? null;
    this.#progressAt = this.#clock.now();
  }

  recordCommand(isRunning: boolean): void {
    this.#command = isRunning ? { ms: 0, countedAt: this.#clock.now() } : undefined;
  }

  interrupt(): void {
    this.#interruption.abort();
    this.approvals.denyAll();
  }

  /** Waits for the owner's decision. The wait does not count as time without progress. */
  async requestApproval(request: ApprovalRequest, turn: Turn): Promise<Verdict> {
    this.#countCommandTime(this.approvals.report().length === 0);
    const verdict = await this.approvals.ask(request, turn);
    this.#countCommandTime(false);
    this.recordProgress(verdict === 'approved' ? this.#tool : null);
    return verdict;
  }

  /** Waits for a person's answer. As with an approval, the wait does not count as time without progress. */
  async ask(question: Question, withdrawn?: AbortSignal): Promise<QuestionOutcome> {
    const outcome = await this.questions.ask(question, AbortSignal.any([this.signal, withdrawn ?? this.signal]));
    this.recordProgress(this.#tool);
    return outcome;
  }

  activity(): ActivityReport {
    const { delivery, attempt, quietMs, tool } = this.report();
    const { text, fromModel } = this.#draft;
    return { delivery, attempt, quietMs, tool, draft: { text: text.slice(-MAX_DRAFT_LENGTH), fromModel } };
  }

  report(): TurnReport {
    const approvals = this.approvals.report();
    const questions = this.questions.report();
    const quietMs = approvals.length + questions.length > 0 ? 0 : Math.round(this.#clock.now() - this.#progressAt);
    // A tool that waits for approval is not running.
    const tool = approvals.length > 0 ? null : this.#tool;
    const { delivery, attempt, yieldsSlot, usage } = this;
    const commandMs = this.#countCommandTime(approvals.length === 0);
    return {
      delivery,
      attempt,
      quietMs,
      tool,
      commandMs,
      approvals,
      questions,
      ...(yieldsSlot && { yieldsSlot }),
      usage,
    };
  }

  /** Adds the time since the last call if the command could run in it, and returns the total. */
  #countCommandTime(couldRun: boolean): number | undefined {
    if (!this.#command) return undefined;
    const now = this.#clock.now();
    this.#command = { ms: this.#command.ms + (couldRun ? now - this.#command.countedAt : 0), countedAt: now };
    return Math.round(this.#command.ms);
  }
}
