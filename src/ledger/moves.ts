// How each input changes a delivery. An input that does not apply gives back the very same delivery.
import { type Cancellation, type Failure, isBad, isOpen, type Reason, type State } from '../protocol/delivery.ts';
import type { NostrEvent } from '../protocol/event.ts';
import { formatSpan, type Timers } from '../protocol/time.ts';
import { silenceLimit } from './deadlines.ts';
import { type Approval, type Delivery, type Envelope, type Grip, type Standing, waitingApprovals } from './delivery.ts';

export interface Moment {
  now: number;
  timers: Timers;
  standing: Standing;
}

export interface Progress {
  holder: string;
  quietMs: number;
  tool: string | null;
  approvals: Array<Pick<Approval, 'id' | 'command'>>;
}

export type Input =
  /** The recipient's standing may have changed. */
  | { type: 'review' }
  /** A deadline may have come. */
  | { type: 'tick' }
  | { type: 'offer' }
  | { type: 'claim'; holder: string; turn: string }
  | ({ type: 'progress' } & Progress)
  /** The owner has approved or denied a request. */
  | { type: 'decide'; approval: string }
  | { type: 'say'; id: string; digest: string }
  /** The lease ran out. The attempt is kept in mind, in case its host comes back with it. */
  | { type: 'lapse' }
  /** The attempt is over, through no fault. */
  | { type: 'release' }
  | { type: 'fault'; reason: Failure; detail: string | null; retry: boolean }
  | { type: 'decline'; reason: 'not_allowed' | 'queue_full'; detail: string | null }
  | { type: 'hold'; reason: 'budget' | 'delegated' | 'restored' }
  | { type: 'unhold' }
  /** `goesOn`: the answer came from the attempt that is running, which may finish its turn. */
  | { type: 'answer'; id: string; goesOn: boolean }
  | { type: 'ack' }
  | { type: 'cancel'; reason: Cancellation; detail: string | null }
  | { type: 'reopen'; hold: 'budget' | 'delegated' | null; consent: NostrEvent | null };

/** Each pause after a failed attempt is this many times the one before. */
const BACKOFF = 6;
/** A turn that has lost its host this often may be what kills it, along with every other agent there. */
const MOST_LOSSES = 5;

export const expiry = ({ within, awaited, purpose }: Envelope, { now, timers }: Moment): number | null =>
  within !== null || awaited || purpose === 'result' ? now + (within ?? timers.expire) : null;

/** A late answer is still wanted, unless someone called the work off. */
export const takesAnswer = ({ state }: Delivery): boolean => isOpen(state) || state === 'failed' || state === 'expired';

const close = (delivery: Delivery, state: State, reason: Reason | null, detail: string | null = null): Delivery => ({
  ...delivery,
  state,
  reason,
  detail,
  grip: null,
  hold: null,
  retryAt: null,
});

function waitingState(delivery: Delivery, standing: Standing): Pick<Delivery, 'state' | 'reason'> {
  const hold = delivery.hold ?? standing.hold;
  if (hold) return { state: 'held', reason: hold };
  if (delivery.retryAt !== null) return { state: 'queued', reason: 'retrying' };
  if (delivery.state === 'offered') return { state: 'offered', reason: null };
  return { state: 'queued', reason: standing.behind ? 'busy' : null };
}

/** Where a delivery belongs when no attempt is working on it. */
export function wait(delivery: Delivery, { standing, timers }: Moment): Delivery {
  if (standing.refusal === 'left') return close(delivery, 'failed', 'left');
  // The budget comes first: a refusal wakes the asker, and an asker that insists must run out.
  if (standing.refusal && delivery.hold !== 'budget' && !delivery.consent)
    return close(delivery, 'declined', standing.refusal);

  const { taker, behind, until } = standing;
  const { state, reason } = waitingState(delivery, standing);
  const outlastsQuota = until !== null && delivery.within === null && delivery.expiresAt !== null;
  const expiresAt = outlastsQuota ? Math.max(delivery.expiresAt ?? 0, until + timers.expire) : delivery.expiresAt;
  const changes = { state, reason, taker, behind, expiresAt };
  const same = (Object.keys(changes) as Array<keyof typeof changes>).every((key) => changes[key] === delivery[key]);
  return same ? delivery : { ...delivery, ...changes };
}

function fault(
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
function judgeSilence(delivery: Delivery, moment: Moment): Delivery {
  const { progressAt = moment.now, tool = null } = delivery.grip ?? {};
  const silence = moment.now - progressAt;
  if (waitingApprovals(delivery).length > 0) return { ...delivery, state: 'working', reason: 'approval' };
  if (delivery.taker !== 'chat' && silence >= silenceLimit(tool, moment.timers)) {
    const detail = `it was silent for ${formatSpan(silence)}${tool === null ? '' : ' in one tool call'}`;
    return fault(delivery, { reason: 'attempts', detail, retry: true }, moment);
  }
  return { ...delivery, state: 'working', reason: tool === null && silence >= moment.timers.stall ? 'stalled' : null };
}

/** The silence of an attempt counts from when it last waited for its owner. */
function settleApprovals(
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

function renew(grip: Grip, { holder, quietMs, tool, approvals: reported }: Progress, now: number): Grip {
  const approvals = reported.map(
    (it) => grip.approvals.find(({ id }) => id === it.id) ?? { ...it, since: now, settled: null },
  );
  return { ...grip, holder, tool, approvals, progressAt: approvals.length > 0 ? now : now - quietMs, reportedAt: now };
}

function review(delivery: Delivery, moment: Moment): Delivery {
  const { hold, refusal } = moment.standing;
  // Only these reach into a turn. Losing a channel does not: the answer is refused, and so kept.
  if (hold === 'stopped' || refusal === 'left')
    return wait(delivery.grip ? { ...delivery, grip: null } : delivery, moment);
  return delivery.state === 'working' && hold !== 'offline' ? delivery : wait(delivery, moment);
}

function tick(delivery: Delivery, moment: Moment): Delivery {
  const { now } = moment;
  if (!delivery.next || delivery.next.at > now) return delivery;
  if (delivery.expiresAt !== null && delivery.expiresAt <= now) {
    // A turn that is under way goes on, since its late answer still counts.
    return { ...close(delivery, 'expired', delivery.reason, delivery.detail), grip: delivery.grip };
  }
  switch (delivery.next.what) {
    case 'retry':
      return wait({ ...delivery, retryAt: null }, moment);
    case 'delayed':
      return { ...delivery, noticed: 'delayed' };
    case 'escalate':
      return { ...delivery, escalatedAt: now, escalations: delivery.escalations + 1 };
    case 'deny':
      return settleApprovals(delivery, 'timeout', ({ since }) => since + moment.timers.approval <= now, moment);
    default:
      return judgeSilence(delivery, moment);
  }
}

function moveOpen(delivery: Delivery, input: Input, moment: Moment): Delivery {
  const { now } = moment;
  const { state, grip } = delivery;
  switch (input.type) {
    case 'review':
      return review(delivery, moment);
    case 'tick':
      return tick(delivery, moment);
    case 'offer':
      return state === 'queued' && delivery.retryAt === null
        ? { ...delivery, state: 'offered', reason: null }
        : delivery;
    case 'claim': {
      if (state !== 'queued' && state !== 'offered') return delivery;
      const losses = delivery.losses + (grip ? 1 : 0);
      if (losses >= MOST_LOSSES) return close(delivery, 'failed', 'host_died');
      const { holder, turn } = input;
      const fresh = { holder, turn, progressAt: now, reportedAt: now, tool: null, said: null, approvals: [] };
      return judgeSilence(
        { ...delivery, attempt: delivery.attempt + 1, losses, grip: fresh, retryAt: null, behind: false },
        moment,
      );
    }
    case 'progress':
      return grip ? judgeSilence({ ...delivery, grip: renew(grip, input, now), behind: false }, moment) : delivery;
    case 'decide':
      return settleApprovals(delivery, 'decided', ({ id }) => id === input.approval, moment);
    case 'say':
      return grip ? { ...delivery, grip: { ...grip, said: { id: input.id, digest: input.digest } } } : delivery;
    case 'lapse':
      return state === 'working' ? wait(delivery, moment) : delivery;
    case 'release':
      return grip ? wait({ ...delivery, grip: null }, moment) : delivery;
    case 'fault':
      return fault(delivery, input, moment);
    case 'decline':
      return close(delivery, 'declined', input.reason, input.detail);
    case 'hold':
      return wait({ ...delivery, hold: input.reason, grip: null, retryAt: null }, moment);
    case 'unhold':
      return state === 'working' ? delivery : wait({ ...delivery, hold: null, retryAt: null }, moment);
    case 'ack':
      return { ...close(delivery, 'acked', null), grip };
    case 'cancel':
      return close(delivery, 'cancelled', input.reason, input.detail);
    default:
      return delivery;
  }
}

/** No deadline watches a turn whose delivery is closed, and nobody is shown its requests, so it is given little rope. */
const overstays = ({ since }: Delivery, { approvals, quietMs, tool }: Progress, { now, timers }: Moment): boolean =>
  approvals.length > 0 || quietMs >= silenceLimit(tool, timers) || now - since >= timers.toolTimeout;

export function move(delivery: Delivery, input: Input, moment: Moment): Delivery {
  if (input.type === 'answer') {
    if (!takesAnswer(delivery)) return delivery;
    return { ...close(delivery, 'answered', null), answer: input.id, grip: input.goesOn ? delivery.grip : null };
  }
  if (isOpen(delivery.state)) return moveOpen(delivery, input, moment);

  if (input.type === 'reopen' && isBad(delivery.state)) {
    const { hold, consent } = input;
    const fresh = { failures: 0, losses: 0, detail: null, expiresAt: expiry(delivery, moment) };
    return wait({ ...delivery, ...fresh, hold, consent, grip: hold ? null : delivery.grip }, moment);
  }
  // Or the delivery would look as if nobody had it, and a late answer would double the new agent's.
  if (input.type === 'cancel' && input.reason === 'handed_over' && isBad(delivery.state))
    return close(delivery, 'cancelled', input.reason, input.detail);
  // All that is left of a closed delivery is a turn that runs on past the outcome.
  if (!delivery.grip) return delivery;
  if (input.type === 'cancel' && delivery.state === 'expired')
    return close(delivery, 'cancelled', input.reason, input.detail);
  const hangs = input.type === 'progress' && overstays(delivery, input, moment);
  return hangs || ['release', 'fault', 'cancel'].includes(input.type) ? { ...delivery, grip: null } : delivery;
}
