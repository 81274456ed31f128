// The life of an attempt: its claim, its reports, its requests for approval, and its failure.
import { formatSpan } from '../protocol/time.ts';
import { silenceLimit } from './deadlines.ts';
import { type Approval, type Delivery, waitingApprovals } from './delivery.ts';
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
  const claim = { holder, turn, progressAt: now, reportedAt: now, tool: null, lastMessage: null, approvals: [] };
  const attempt = delivery.attempt + 1;
  return { ...delivery, state: 'working', reason: null, attempt, lostAttempts, claim, retryAt: null, behind: false };
}

export function recordProgress(
  delivery: Delivery,
  { holder, quietMs, tool, ...report }: Progress,
  context: StepContext,
): Delivery {
  const { claim } = delivery;
  const { now } = context;
  if (!claim) return delivery;
  const approvals = report.approvals.map(
    (it) => claim.approvals.find(({ id }) => id === it.id) ?? { ...it, since: now, resolution: null },
  );
  const progressAt = approvals.length > 0 ? now : now - Math.round(quietMs);
  return checkSilence(
    { ...delivery, claim: { ...claim, holder, tool, approvals, progressAt, reportedAt: now }, behind: false },
    context,
  );
}

/**
 * The host's lease expired, so any approval decision that it had not fetched is lost. If the host comes back, the owner
 * is asked again.
 */
export function handleLeaseExpiry(delivery: Delivery, context: StepContext): Delivery {
  const waiting = delivery.state === 'working' ? toWaitingState(delivery, context) : delivery;
  const { claim } = waiting;
  if (!claim?.approvals.some(({ resolution }) => resolution === 'decided')) return waiting;
  const approvals = claim.approvals.map((it) => (it.resolution === 'decided' ? { ...it, resolution: null } : it));
  return { ...waiting, claim: { ...claim, approvals } };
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
  if (delivery.recipientType !== 'chat' && silence >= silenceLimit(tool, context.timers)) {
    const detail = `it was silent for ${formatSpan(silence)}${tool === null ? '' : ' in one tool call'}`;
    return failAttempt(delivery, { reason: 'attempts', detail, retry: true }, context);
  }
  const { stall, toolTimeout } = context.timers;
  return { ...delivery, state: 'working', reason: silence >= (tool === null ? stall : toolTimeout) ? 'stalled' : null };
}

/** Time spent waiting for the owner is not silence, so resolving an approval restarts the silence clock. */
export function resolveApprovals(
  delivery: Delivery,
  resolution: Approval['resolution'],
  which: (approval: Approval) => boolean,
  context: StepContext,
): Delivery {
  if (!delivery.claim || !waitingApprovals(delivery).some(which)) return delivery;
  const approvals = delivery.claim.approvals.map((it) =>
    it.resolution === null && which(it) ? { ...it, resolution } : it,
  );
  const after = {
    ...delivery,
    claim: { ...delivery.claim, approvals, progressAt: context.now, reportedAt: context.now },
  };
  return delivery.state === 'working' ? checkSilence(after, context) : after;
}

/**
 * Whether to stop a turn that is still running after its delivery closed. No deadline covers such a turn and nobody is
 * shown its approval requests, so it must not run for long.
 */
export const mustStopClosedTurn = (
  { since }: Delivery,
  { approvals, quietMs, tool }: Progress,
  { now, timers }: StepContext,
): boolean => approvals.length > 0 || quietMs >= silenceLimit(tool, timers) || now - since >= timers.toolTimeout;
