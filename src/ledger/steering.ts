// When retry, cancel, resume and ack apply, and what an edit does to a message's asks. policy/ says who may do these.

import { isBad, isOpen, type Reason, type Steering, steeringVerbs } from '../protocol/delivery.ts';
import type { Delivery } from './delivery.ts';
import type { Ledger } from './ledger.ts';
import { blockerOf } from './stuck.ts';
import { acceptsAnswer } from './transitions.ts';

interface Rule {
  /** Whether the action would change this delivery. */
  applies(ledger: Ledger, delivery: Delivery): boolean;
  /** If the action does not apply: whether the delivery is already as the caller wants, so that the call succeeds. */
  isDone(delivery: Delivery): boolean;
}

export const steeringRules: Record<Steering, Rule> = {
  retry: {
    applies: (_, { state, hold, retryAt, isRebuilt }) =>
      (isBad(state) && !isRebuilt) || hold === 'restored' || retryAt !== null,
    // A held delivery continues by itself, and the reply says what it waits for.
    isDone: ({ state, hold }) => isOpen(state) && hold !== 'budget',
  },
  cancel: {
    applies: (ledger, { id, state, claim }) =>
      isOpen(state) || (state === 'expired' && claim !== null) || ledger.outstanding(id).length > 0,
    isDone: ({ state }) => state === 'cancelled',
  },
  resume: {
    applies: (ledger, { chain }) => ledger.store.heldFor(chain.budget).length > 0,
    isDone: () => false,
  },
  ack: {
    applies: (_, { state }) => isOpen(state),
    isDone: ({ state }) => state === 'acked',
  },
};

/** Whether `retry --to` can give it to another agent. */
export const canHandOver = (delivery: Delivery): boolean =>
  !delivery.isRebuilt &&
  (isBad(delivery.state) ||
    (delivery.purpose === 'ask' && delivery.recipientType !== 'person' && acceptsAnswer(delivery)));

/** After these reasons, a retry would end the same way. */
const FINAL_REASONS: ReadonlyArray<Reason | null> = ['deleted', 'unmentioned', 'left', 'edited', 'damaged'];

/** The actions that would help, so that a front end offers no button that does nothing. */
export function usefulSteering(ledger: Ledger, delivery: Delivery, { isOwner }: { isOwner: boolean }): Steering[] {
  const { reason } = delivery;
  const isUseful: Record<Steering, boolean> = {
    retry: !FINAL_REASONS.includes(reason) && (reason !== 'not_allowed' || isOwner),
    cancel: true,
    resume: reason === 'budget' || blockerOf(ledger, delivery)?.reason === 'budget',
    ack: true,
  };
  return steeringVerbs.filter((verb) => isUseful[verb] && steeringRules[verb].applies(ledger, delivery));
}

/** Reading a message acks its delivery to a person, unless the sender waits for a reply. */
export const isAckedByReading = ({ recipientType, awaited }: Delivery): boolean =>
  recipientType === 'person' && !awaited;

/**
 * An edit that removes a mention cancels its ask or, if work has begun, leaves the ask with the text that it had.
 * Restoring the mention undoes either.
 */
export function effectOfEdit(
  ask: Delivery,
  mentioned: { before: boolean; after: boolean },
): 'cancel' | 'reopen' | 'keep_text' | 'follow_edits' | null {
  const keepsText = ask.editsUpTo !== undefined;
  if (mentioned.after) return ask.reason === 'unmentioned' ? 'reopen' : keepsText ? 'follow_edits' : null;
  if (!mentioned.before || !isOpen(ask.state) || keepsText) return null;
  return ask.attempt === 0 ? 'cancel' : 'keep_text';
}
