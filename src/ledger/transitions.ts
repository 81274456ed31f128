// How each input changes a delivery. An input that does not apply returns the same object.
import { isBad, isOpen } from '../protocol/delivery.ts';
import {
  checkSilence,
  failAttempt,
  handleLeaseExpiry,
  mustStopClosedTurn,
  recordDecision,
  recordProgress,
  reopenRequests,
  resolveRequests,
  startAttempt,
} from './attempts.ts';
import { isAgentWork } from './deadlines.ts';
import { countsFrom, type Delivery, type Envelope, isUnread } from './delivery.ts';
import type { Input, StepContext } from './inputs.ts';
import { isRunning } from './stuck.ts';
import { closeDelivery, toWaitingState } from './waiting.ts';

export const expiryTime = ({ within, awaited, purpose }: Envelope, { now, timers }: StepContext): number | null =>
  within !== null || awaited || purpose !== 'ask' ? now + (within ?? timers.expire) : null;

/** A late answer is still accepted, unless the delivery was cancelled, declined or already handled. */
export const acceptsAnswer = ({ state }: Delivery): boolean =>
  isOpen(state) || state === 'failed' || state === 'expired';

function review(delivery: Delivery, context: StepContext): Delivery {
  const { hold, refusal } = context.recipient;
  // Only these two interrupt a running turn. If the agent only loses the channel, the turn finishes, and the relay
  // refuses its answer but keeps the text.
  if (hold === 'stopped' || refusal === 'left')
    return toWaitingState(delivery.claim ? { ...delivery, claim: null } : delivery, context);
  return delivery.state === 'working' && hold !== 'offline' ? delivery : toWaitingState(delivery, context);
}

function escalate(delivery: Delivery, now: number): Delivery {
  const claim = delivery.claim && isRunning(delivery) ? { ...delivery.claim, ranLong: true } : delivery.claim;
  return { ...delivery, claim, escalatedAt: now, escalations: delivery.escalations + 1 };
}

function tick(delivery: Delivery, context: StepContext): Delivery {
  const { now } = context;
  if (!delivery.next || delivery.next.at > now) return delivery;
  if (delivery.expiresAt !== null && delivery.expiresAt <= now) {
    // A running turn continues, because its late answer still counts.
    const claim = delivery.recipientType === 'chat' ? null : delivery.claim;
    return { ...closeDelivery(delivery, 'expired', delivery.reason, delivery.detail), claim };
  }
  switch (delivery.next.what) {
    case 'retry':
      return toWaitingState({ ...delivery, retryAt: null }, context);
    case 'delayed':
      return { ...delivery, noticed: 'delayed' };
    case 'escalate':
      return escalate(delivery, now);
    case 'deny':
      return resolveRequests(delivery, 'timeout', (it) => countsFrom(it) + context.timers.approval <= now, context);
    default:
      return checkSilence(delivery, context);
  }
}

/**
 * Holds an agent's work after a restore, unless it is already held for a person or for other held work. The clocks
 * restart. Otherwise an old backup's deliveries would all expire at once, and wake their askers.
 */
function restore(delivery: Delivery, context: StepContext): Delivery {
  const renewed = { ...delivery, expiresAt: expiryTime(delivery, context), stuckSince: null, escalatedAt: null };
  if (!isAgentWork(delivery)) return renewed;
  return toWaitingState({ ...renewed, hold: delivery.hold ?? 'restored', claim: null, retryAt: null }, context);
}

function transitionOpen(delivery: Delivery, input: Input, context: StepContext): Delivery {
  const { state, claim } = delivery;
  switch (input.type) {
    case 'review':
      return review(delivery, context);
    case 'tick':
      return tick(delivery, context);
    case 'offer':
      return state === 'queued' && delivery.retryAt === null
        ? { ...delivery, state: 'offered', reason: null }
        : delivery;
    case 'claim':
      return state === 'queued' || state === 'offered' ? startAttempt(delivery, input, context) : delivery;
    case 'fetch':
      return isUnread(delivery)
        ? startAttempt({ ...delivery, claim: null }, { ...input, turn: delivery.id }, context)
        : delivery;
    case 'progress':
      return recordProgress(delivery, input, context);
    case 'decide':
      return recordDecision(delivery, input, context);
    case 'decision_refused':
      return reopenRequests(delivery, context, input.request);
    case 'edit':
      return { ...delivery, editsUpTo: input.editsUpTo };
    case 'post':
      return claim
        ? { ...delivery, claim: { ...claim, lastMessage: { id: input.id, digest: input.digest } } }
        : delivery;
    case 'lease_expired':
      return handleLeaseExpiry(delivery, context);
    case 'release':
      return claim ? toWaitingState({ ...delivery, claim: null }, context) : delivery;
    case 'fault':
      return failAttempt(delivery, input, context);
    case 'decline':
      return closeDelivery(delivery, 'declined', input.reason, input.detail);
    case 'hold':
      return toWaitingState({ ...delivery, hold: input.reason, claim: null, retryAt: null }, context);
    case 'restore':
      return restore(delivery, context);
    case 'unhold':
      return state === 'working' ? delivery : toWaitingState({ ...delivery, hold: null, retryAt: null }, context);
    case 'ack':
      return { ...closeDelivery(delivery, 'acked', null), claim };
    case 'cancel':
      return closeDelivery(delivery, 'cancelled', input.reason, input.detail);
    default:
      return delivery;
  }
}

function transitionClosed(delivery: Delivery, input: Input, context: StepContext): Delivery {
  const { state, claim } = delivery;
  const withoutTurn = claim ? { ...delivery, claim: null } : delivery;
  switch (input.type) {
    case 'reopen': {
      if (!isBad(state)) return delivery;
      const { hold, consent } = input;
      const fresh = { failures: 0, lostAttempts: 0, detail: null, expiresAt: expiryTime(delivery, context) };
      // Whoever retries an ask is shown its current text, so that is what runs.
      const { editsUpTo: _, ...reopened } = delivery;
      return toWaitingState({ ...reopened, ...fresh, hold, consent, claim: hold ? null : claim }, context);
    }
    case 'cancel': {
      // An outcome is final, except where a late answer could still change it and is no longer wanted.
      const blocksLateAnswer = input.reason === 'handed_over' ? isBad(state) : state === 'expired' && claim !== null;
      return blocksLateAnswer ? closeDelivery(delivery, 'cancelled', input.reason, input.detail) : withoutTurn;
    }
    case 'progress':
      return mustStopClosedTurn(delivery, input, context) ? withoutTurn : delivery;
    case 'release':
    case 'fault':
      return withoutTurn;
    default:
      return delivery;
  }
}

export function transition(delivery: Delivery, input: Input, context: StepContext): Delivery {
  if (input.type !== 'answer')
    return (isOpen(delivery.state) ? transitionOpen : transitionClosed)(delivery, input, context);
  if (!acceptsAnswer(delivery)) return delivery;
  return {
    ...closeDelivery(delivery, 'answered', null),
    answer: input.id,
    claim: input.turnContinues ? delivery.claim : null,
  };
}
