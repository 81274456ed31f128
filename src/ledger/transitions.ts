// How each input changes a delivery. An input that does not apply gives back the very same delivery.
import { isBad, isOpen } from '../protocol/delivery.ts';
import { claim, fault, judgeSilence, lapse, overstays, progress, settleApprovals } from './attempts.ts';
import { isWatched } from './deadlines.ts';
import { type Delivery, type Envelope, isUnread } from './delivery.ts';
import type { Input, Moment } from './inputs.ts';
import { close, wait } from './waiting.ts';

export const expiry = ({ within, awaited, purpose }: Envelope, { now, timers }: Moment): number | null =>
  within !== null || awaited || purpose !== 'ask' ? now + (within ?? timers.expire) : null;

/** A late answer is still wanted, unless someone called the work off. */
export const takesAnswer = ({ state }: Delivery): boolean => isOpen(state) || state === 'failed' || state === 'expired';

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
    const grip = delivery.taker === 'chat' ? null : delivery.grip;
    return { ...close(delivery, 'expired', delivery.reason, delivery.detail), grip };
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

/**
 * An agent's work is held, unless it already waits for a person's word or for other work that is. The clocks start
 * again, or an old backup's deliveries would all expire at once, and wake those who asked.
 */
function restore(delivery: Delivery, moment: Moment): Delivery {
  const renewed = { ...delivery, expiresAt: expiry(delivery, moment), stuckSince: null, escalatedAt: null };
  if (!isWatched(delivery)) return renewed;
  return wait({ ...renewed, hold: delivery.hold ?? 'restored', grip: null, retryAt: null }, moment);
}

function moveOpen(delivery: Delivery, input: Input, moment: Moment): Delivery {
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
    case 'claim':
      return state === 'queued' || state === 'offered' ? claim(delivery, input, moment) : delivery;
    case 'fetch':
      return isUnread(delivery)
        ? claim({ ...delivery, grip: null }, { ...input, turn: delivery.id }, moment)
        : delivery;
    case 'progress':
      return progress(delivery, input, moment);
    case 'decide':
      return settleApprovals(delivery, 'decided', ({ id }) => id === input.approval, moment);
    case 'say':
      return grip ? { ...delivery, grip: { ...grip, said: { id: input.id, digest: input.digest } } } : delivery;
    case 'lapse':
      return lapse(delivery, moment);
    case 'release':
      return grip ? wait({ ...delivery, grip: null }, moment) : delivery;
    case 'fault':
      return fault(delivery, input, moment);
    case 'decline':
      return close(delivery, 'declined', input.reason, input.detail);
    case 'hold':
      return wait({ ...delivery, hold: input.reason, grip: null, retryAt: null }, moment);
    case 'restore':
      return restore(delivery, moment);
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

function moveClosed(delivery: Delivery, input: Input, moment: Moment): Delivery {
  const { state, grip } = delivery;
  const withoutTurn = grip ? { ...delivery, grip: null } : delivery;
  switch (input.type) {
    case 'reopen': {
      if (!isBad(state)) return delivery;
      const { hold, consent } = input;
      const fresh = { failures: 0, losses: 0, detail: null, expiresAt: expiry(delivery, moment) };
      return wait({ ...delivery, ...fresh, hold, consent, grip: hold ? null : grip }, moment);
    }
    case 'cancel': {
      // An outcome stands, except where a late answer could still change it and is no longer wanted.
      const shutsOut = input.reason === 'handed_over' ? isBad(state) : state === 'expired' && grip !== null;
      return shutsOut ? close(delivery, 'cancelled', input.reason, input.detail) : withoutTurn;
    }
    case 'progress':
      return overstays(delivery, input, moment) ? withoutTurn : delivery;
    case 'release':
    case 'fault':
      return withoutTurn;
    default:
      return delivery;
  }
}

export function move(delivery: Delivery, input: Input, moment: Moment): Delivery {
  if (input.type !== 'answer') return (isOpen(delivery.state) ? moveOpen : moveClosed)(delivery, input, moment);
  if (!takesAnswer(delivery)) return delivery;
  return { ...close(delivery, 'answered', null), answer: input.id, grip: input.goesOn ? delivery.grip : null };
}
