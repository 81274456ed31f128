// Runs one attempt at a turn: handles approvals, writes the transcript, and maps a failure to the delivery's outcome.

import { messageOf } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { PLAN_APPROVED, type Question, type QuestionAnswer } from '../../protocol/questions.ts';
import { ruleId } from '../../protocol/rules.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { AutomaticTurn } from '../../protocol/tasks.ts';
import { UNKNOWN_USAGE } from '../../protocol/usage.ts';
import type { Records } from '../core/records.ts';
import { type ApprovalRequest, allows } from '../rules/match.ts';
import { type FailureKind, failureKindOf } from '../runtimes/failures.ts';
import { NOTHING_TO_SAY, type TurnControl, type TurnEnd } from '../runtimes/runtime.ts';
import type { RuntimeSupervisor } from '../supervision/runtime-supervisor.ts';
import type { FollowUps } from './follow-ups.ts';
import type { Job } from './job.ts';
import { recordQuestion } from './questions.ts';
import { addTurnUsage, toPossibleUsage } from './turn-usage.ts';

export interface AttemptDeps {
  supervisor: RuntimeSupervisor;
  records: Records;
  followUps: FollowUps;
  onUsage(used: Partial<Usage>): void;
  onChange(): void;
}

/** The request did not cause these failures, so they do not use up an attempt. */
const NOT_CAUSED_BY_REQUEST: readonly FailureKind[] = ['quota', 'login', 'start', 'missing', 'sandbox', 'disk'];

function createTurnControl(
  job: Job,
  turn: Turn,
  name: string,
  { records, supervisor, onUsage, onChange }: AttemptDeps,
): TurnControl {
  const note = records.transcript(name, turn);
  async function approve(request: ApprovalRequest): Promise<boolean> {
    const command = request.kind === 'network' ? `connect to ${request.command}` : request.command;
    const rules = records.rules(turn.agent).read()?.rules ?? [];
    const rule = rules.find((it) => allows(it, request));
    if (rule) {
      note('approval', `approved by a saved rule (${shortId(ruleId(rule))}): ${command}`);
      return true;
    }
    note('approval', `asked: ${command}`);
    const pendingVerdict = job.requestApproval(request, turn);
    onChange();
    const verdict = await pendingVerdict;
    note('approval', `${job.signal.aborted ? 'withdrawn' : verdict}: ${command}`);
    return verdict === 'approved';
  }
  async function ask(question: Question, withdrawn?: AbortSignal): Promise<QuestionAnswer | null> {
    const outcome =
      question.kind === 'plan' && supervisor.agent?.allow === 'all'
        ? Promise.resolve({ answer: PLAN_APPROVED, summary: 'approved by --allow all' })
        : job.ask(question, withdrawn);
    onChange();
    return recordQuestion(question, outcome, control).finally(onChange);
  }
  const control: TurnControl = {
    signal: job.signal,
    onProgress: (tool, draft) => job.recordProgress(tool, draft),
    onCommand: (isRunning) => job.recordCommand(isRunning),
    onPrompt() {
      job.usage ??= UNKNOWN_USAGE;
    },
    onUsage(reported) {
      const used = toPossibleUsage(reported);
      job.usage = addTurnUsage(job.usage, used);
      onUsage(used);
    },
    approve,
    note,
    ask,
    onStep: (update) => job.steps.update(update, note),
    onPlan: (items) => job.steps.setPlan(items),
    onDirectory(directory) {
      job.directory = directory;
    },
  };
  return control;
}

function describeTurnEnd(end: TurnEnd): string {
  if (end.type === 'text') return end.text.trim() === '' && !end.files?.length ? 'no final message' : 'a final message';
  return end.type === 'error' ? `failed: ${end.detail}` : 'interrupted';
}

/** Feedback comes only once, so it fails in a way that can be tried again. */
function endWithoutWorktree({ type }: AutomaticTurn, agent: string): TurnEnd {
  if (type !== 'feedback') return NOTHING_TO_SAY;
  const detail = `${agent} no longer uses worktrees. Run \`wilco agents edit ${agent} --worktree\` first.`;
  return { type: 'error', detail, retry: false };
}

export async function runAttempt(job: Job, turn: Turn, deps: AttemptDeps): Promise<TurnEnd> {
  const { supervisor, onUsage } = deps;
  const { agent, runtime } = supervisor.ensureRuntime();
  if (turn.automatic && !agent.worktree) return endWithoutWorktree(turn.automatic, agent.name);
  const control = createTurnControl(job, turn, agent.name, deps);
  job.control = control;
  try {
    const followUp = turn.automatic ? undefined : turn.followUp;
    if (followUp) job.usage = UNKNOWN_USAGE;
    const end = await (followUp ? deps.followUps.run(followUp, control, turn) : runtime.run(turn, control));
    if (end === NOTHING_TO_SAY) return end;
    control.note('outcome', describeTurnEnd(end));
    // A follow-up may only be saying that the runtime has died.
    if (end.type === 'text' && !followUp) supervisor.recordGoodTurn();
    onUsage({ turns: 1 });
    return end;
  } catch (error) {
    const [kind, detail] = [failureKindOf(error), messageOf(error)];
    control.note('outcome', `failed (${kind}): ${detail}`);
    supervisor.recordFailure(kind, detail);
    if (supervisor.giveUpIfRequestIsCause()) return { type: 'error', detail, retry: false };
    if (NOT_CAUSED_BY_REQUEST.includes(kind)) return { type: 'released' };
    onUsage({ turns: 1 });
    // A `session` failure means that a new session failed too, so a retry would not help.
    return { type: 'error', detail, retry: kind !== 'session' };
  } finally {
    job.control = undefined;
  }
}
