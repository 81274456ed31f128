// The life of an attempt: its claim, its reports, its requests for approval and its questions, and its failure.
import { waitsForPerson } from '../protocol/delivery.ts';
import { formatSpan } from '../protocol/time.ts';
import { silenceLimit } from './deadlines.ts';
import {
  type Claim,
  countsFrom,
  type Delivery,
  type PersonRequest,
  requestsIn,
  waitingApprovals,
  waitingQuestions,
  waitingRequests,
} from './delivery.ts';
import type { Input, Progress, StepContext } from './inputs.ts';
import { closeDelivery, toWaitingState } from './waiting.ts';

/** Each pause after a failed attempt is this many times as long as the one before. */
const BACKOFF_FACTOR = 6;
/** If its host dies this often during one delivery, that turn may be what kills the host and all its other agents. */
const MAX_LOST_ATTEMPTS = 5;

export function startAttempt(
  delivery: Delivery,
  { holder, turn }: { holder: string; turn: string },
  { now }: StepContext,
): Delivery {
  const lostAttempts = delivery.lostAttempts + (delivery.claim ? 1 : 0);
  if (lostAttempts >= MAX_LOST_ATTEMPTS) return closeDelivery(delivery, 'failed', 'host_died');
  const times = { runningSince: now, progressAt: now, reportedAt: now };
  const claim = { holder, turn, ...times, tool: null, lastMessage: null, approvals: [] };
  const attempt = delivery.attempt + 1;
  return { ...delivery, state: 'working', reason: null, attempt, lostAttempts, claim, retryAt: null, behind: false };
}

/** The reported requests. One that was reported before keeps its time and its resolution. */
const mergeRequests = <Reported extends { id: string }>(
  reported: Reported[],
  known: Array<Reported & PersonRequest>,
  now: number,
): Array<Reported & PersonRequest> =>
  reported.map((it) => known.find(({ id }) => id === it.id) ?? { ...it, since: now, resolution: null });

function withResolution(
  claim: Claim,
  resolution: PersonRequest['resolution'],
  which: (request: PersonRequest) => boolean,
): Claim {
  const resolve = <Request extends PersonRequest>(it: Request): Request => (which(it) ? { ...it, resolution } : it);
  return { ...claim, approvals: claim.approvals.map(resolve), questions: claim.questions?.map(resolve) };
}

/** The claim's times after a report. The time since the last one counts only if the turn could run in it. */
function reportedTimes(
  { state, reason, since }: Delivery,
  { runningSince = since, reportedAt }: Claim,
  now: number,
): Pick<Claim, 'runningSince' | 'reportedAt'> {
  const couldRun = state === 'working' && !waitsForPerson(reason);
  return { runningSince: runningSince + (couldRun ? 0 : now - reportedAt), reportedAt: now };
}

export function recordProgress(
  delivery: Delivery,
  { holder, quietMs, tool, commandMs = 0, yieldsSlot, ...report }: Progress,
  context: StepContext,
): Delivery {
  const { claim } = delivery;
  const { now } = context;
  if (!claim) return delivery;
  if (commandMs >= context.timers.toolTimeout) {
    const detail = `its command was stopped after ${formatSpan(commandMs)}, which is the tool_timeout`;
    return failAttempt(delivery, { reason: 'attempts', detail, retry: true }, context);
  }
  const times = reportedTimes(delivery, claim, now);
  const approvals = mergeRequests(report.approvals, claim.approvals, now);
  const questions = mergeRequests(report.questions ?? [], claim.questions ?? [], now);
  const progressAt = approvals.length + questions.length > 0 ? now : now - Math.round(quietMs);
  const isDenied = tool === null ? claim.isDenied : undefined;
  return checkSilence(
    {
      ...delivery,
      claim: { ...claim, ...times, holder, tool, approvals, questions, progressAt, isDenied, yieldsSlot },
      behind: false,
    },
    context,
  );
}

/** Makes decided requests wait again: all of them, or the one with this id. */
export function reopenRequests(delivery: Delivery, context: StepContext, only?: string): Delivery {
  const { claim } = delivery;
  const isLost = ({ id, resolution }: PersonRequest): boolean => resolution === 'decided' && id === (only ?? id);
  if (!claim || !requestsIn(claim).some(isLost)) return delivery;
  const after = { ...delivery, claim: withResolution(claim, null, isLost) };
  return delivery.state === 'working' ? checkSilence(after, context) : after;
}

/**
 * The host's lease expired, so any decision or answer that it had not fetched is lost. If the host comes back, the
 * person is asked again.
 */
export function handleLeaseExpiry(delivery: Delivery, context: StepContext): Delivery {
  return reopenRequests(delivery.state === 'working' ? toWaitingState(delivery, context) : delivery, context);
}

export function failAttempt(
  delivery: Delivery,
  input: Omit<Extract<Input, { type: 'fault' }>, 'type'>,
  context: StepContext,
): Delivery {
  const { detail, refusalReason } = input;
  const failed = { ...delivery, failures: delivery.failures + 1, detail, refusalReason, claim: null };
  if (!input.retry || failed.failures >= context.timers.attempts)
    return closeDelivery(failed, 'failed', input.reason, input.detail);
  const pause = context.timers.retryPause * BACKOFF_FACTOR ** Math.min(delivery.failures, 3);
  return toWaitingState({ ...failed, retryAt: context.now + pause }, context);
}

/** Marks an attempt as working or stalled by how long it has been silent, or fails it as hung. */
export function checkSilence(delivery: Delivery, context: StepContext): Delivery {
  const { progressAt = context.now, tool = null } = delivery.claim ?? {};
  const silence = context.now - progressAt;
  if (waitingApprovals(delivery).length > 0) return { ...delivery, state: 'working', reason: 'approval' };
  if (waitingQuestions(delivery).length > 0) return { ...delivery, state: 'working', reason: 'question' };
  if (delivery.recipientType !== 'chat' && silence >= silenceLimit(tool, context.timers)) {
    const detail = `it was silent for ${formatSpan(silence)}${tool === null ? '' : ' in one tool call'}`;
    return failAttempt(delivery, { reason: 'attempts', detail, retry: true }, context);
  }
  const { stall, toolTimeout } = context.timers;
  return { ...delivery, state: 'working', reason: silence >= (tool === null ? stall : toolTimeout) ? 'stalled' : null };
}

/** Time spent waiting for a person is not silence, so resolving a request restarts the silence clock. */
export function resolveRequests(
  delivery: Delivery,
  resolution: PersonRequest['resolution'],
  which: (request: PersonRequest) => boolean,
  context: StepContext,
): Delivery {
  if (!delivery.claim || !waitingRequests(delivery).some(which)) return delivery;
  const claim = withResolution(delivery.claim, resolution, (it) => it.resolution === null && which(it));
  const after = {
    ...delivery,
    claim: { ...claim, ...reportedTimes(delivery, claim, context.now), progressAt: context.now },
  };
  return delivery.state === 'working' ? checkSilence(after, context) : after;
}

export function recordDecision(
  delivery: Delivery,
  { approval, verdict }: Extract<Input, { type: 'decide' }>,
  context: StepContext,
): Delivery {
  const after = resolveRequests(delivery, 'decided', ({ id }) => id === approval, context);
  if (after === delivery || !after.claim) return after;
  return { ...after, claim: { ...after.claim, isDenied: verdict === 'denied' } };
}

/**
 * Whether to stop a turn that is still running after its delivery closed. No deadline covers such a turn and nobody is
 * shown its approval requests or questions, so it must not run for long.
 */
export const mustStopClosedTurn = (
  delivery: Delivery,
  { approvals, questions = [], quietMs, tool }: Progress,
  { now, timers }: StepContext,
): boolean =>
  approvals.length + questions.length > 0 ||
  quietMs >= silenceLimit(tool, timers) ||
  now - countsFrom(delivery) >= timers.toolTimeout;
