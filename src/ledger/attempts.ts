// The life of an attempt: its claim, its reports, its requests for approval, and its failure.
import type { Failure } from '../protocol/delivery.ts';
import { formatSpan } from '../protocol/time.ts';
import { silenceLimit } from './deadlines.ts';
import { type Approval, type Delivery, waitingApprovals } from './delivery.ts';
import type { Moment, Progress } from './inputs.ts';
import { close, wait } from './waiting.ts';

/** Each pause after a failed attempt is this many times the one before. */
const BACKOFF = 6;
/** A turn that has lost its host this often may be what kills it, along with every other agent there. */
const MOST_LOSSES = 5;

export function claim(
  delivery: Delivery,
  { holder, turn }: { holder: string; turn: string },
  { now }: Moment,
): Delivery {
  const losses = delivery.losses + (delivery.grip ? 1 : 0);
  if (losses >= MOST_LOSSES) return close(delivery, 'failed', 'host_died');
  const grip = { holder, turn, progressAt: now, reportedAt: now, tool: null, said: null, approvals: [] };
  const attempt = delivery.attempt + 1;
  return { ...delivery, state: 'working', reason: null, attempt, losses, grip, retryAt: null, behind: false };
}

export function progress(delivery: Delivery, { holder, quietMs, tool, ...report }: Progress, moment: Moment): Delivery {
  const { grip } = delivery;
  const { now } = moment;
  if (!grip) return delivery;
  const approvals = report.approvals.map(
    (it) => grip.approvals.find(({ id }) => id === it.id) ?? { ...it, since: now, settled: null },
  );
  const progressAt = approvals.length > 0 ? now : now - Math.round(quietMs);
  return judgeSilence(
    { ...delivery, grip: { ...grip, holder, tool, approvals, progressAt, reportedAt: now }, behind: false },
    moment,
  );
}

/** A decision that the host has not fetched fails with its lease. If the host comes back, the owner is asked again. */
export function lapse(delivery: Delivery, moment: Moment): Delivery {
  const waiting = delivery.state === 'working' ? wait(delivery, moment) : delivery;
  const { grip } = waiting;
  if (!grip?.approvals.some(({ settled }) => settled === 'decided')) return waiting;
  const approvals = grip.approvals.map((it) => (it.settled === 'decided' ? { ...it, settled: null } : it));
  return { ...waiting, grip: { ...grip, approvals } };
}

export function fault(
  delivery: Delivery,
  input: { reason: Failure; detail: string | null; retry: boolean },
  moment: Moment,
): Delivery {
  const failed = { ...delivery, failures: delivery.failures + 1, detail: input.detail, grip: null };
  if (!input.retry || failed.failures >= moment.timers.attempts)
    return close(failed, 'failed', input.reason, input.detail);
  const pause = moment.timers.retryPause * BACKOFF ** Math.min(delivery.failures, 3);
  return wait({ ...failed, retryAt: moment.now + pause }, moment);
}

/** Tells work from a stall, and a stall from a hang. */
export function judgeSilence(delivery: Delivery, moment: Moment): Delivery {
  const { progressAt = moment.now, tool = null } = delivery.grip ?? {};
  const silence = moment.now - progressAt;
  if (waitingApprovals(delivery).length > 0) return { ...delivery, state: 'working', reason: 'approval' };
  if (delivery.taker !== 'chat' && silence >= silenceLimit(tool, moment.timers)) {
    const detail = `it was silent for ${formatSpan(silence)}${tool === null ? '' : ' in one tool call'}`;
    return fault(delivery, { reason: 'attempts', detail, retry: true }, moment);
  }
  const { stall, toolTimeout } = moment.timers;
  return { ...delivery, state: 'working', reason: silence >= (tool === null ? stall : toolTimeout) ? 'stalled' : null };
}

/** The silence of an attempt counts from when it last waited for its owner. */
export function settleApprovals(
  delivery: Delivery,
  settled: Approval['settled'],
  which: (approval: Approval) => boolean,
  moment: Moment,
): Delivery {
  if (!delivery.grip || !waitingApprovals(delivery).some(which)) return delivery;
  const approvals = delivery.grip.approvals.map((it) => (it.settled === null && which(it) ? { ...it, settled } : it));
  const after = { ...delivery, grip: { ...delivery.grip, approvals, progressAt: moment.now, reportedAt: moment.now } };
  return delivery.state === 'working' ? judgeSilence(after, moment) : after;
}

/** No deadline watches a turn whose delivery is closed, and nobody is shown its requests, so it may not last. */
export const overstays = (
  { since }: Delivery,
  { approvals, quietMs, tool }: Progress,
  { now, timers }: Moment,
): boolean => approvals.length > 0 || quietMs >= silenceLimit(tool, timers) || now - since >= timers.toolTimeout;
