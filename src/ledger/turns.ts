// What an agent's turn, and the messages that it writes, do to its deliveries.
import { isOpen } from '../protocol/delivery.ts';
import type { TurnRef } from '../protocol/message-tags.ts';
import type { Delivery } from './delivery.ts';
import type { Input } from './inputs.ts';
import type { Ledger } from './ledger.ts';
import type { LedgerStore } from './ledger-store.ts';
import { acceptsAnswer } from './transitions.ts';

/** The deliveries of a claimed turn, starting with the one that identifies it. Empty if that attempt has ended. */
export function turnOf(store: LedgerStore, { delivery, attempt }: TurnRef): Delivery[] {
  const first = store.get(delivery);
  if (!first?.claim || first.attempt !== attempt) return [];
  return [first, ...store.openTo(first.to).filter(({ id, claim }) => id !== delivery && claim?.turn === delivery)];
}

/** The delivery that a turn's asks are caused by: for a result, the ask that was delegated. */
export const workOf = (store: LedgerStore, delivery: Delivery): Delivery =>
  (delivery.purpose === 'result' && delivery.cause !== null ? store.get(delivery.cause) : undefined) ?? delivery;

/** The ask that a turn's final message answers, if it still accepts an answer. */
export function requestOf(store: LedgerStore, delivery: Delivery): Delivery | undefined {
  const work = workOf(store, delivery);
  return work.purpose === 'ask' && acceptsAnswer(work) ? work : undefined;
}

export function applyToTurn(ledger: Ledger, turn: Delivery[], input: Input): void {
  for (const { id } of turn) ledger.apply(id, input);
}

function ackResults(ledger: Ledger, turn: Delivery[]): void {
  applyToTurn(
    ledger,
    turn.filter(({ purpose }) => purpose === 'result'),
    { type: 'ack' },
  );
}

/**
 * Records the recipient's final message, written after reading the results in `turn`. The message is the answer, unless
 * one of the recipient's own asks is still open. In that case it counts as progress, and the delivery waits.
 */
export function recordReply(ledger: Ledger, ask: Delivery, message: string, turn: Delivery[]): 'answer' | 'progress' {
  ackResults(ledger, turn);
  const waits = ledger.outstanding(ask.id).length > 0;
  const turnContinues = turn.some(({ id }) => id === ask.id);
  ledger.apply(ask.id, waits ? { type: 'hold', reason: 'delegated' } : { type: 'answer', id: message, turnContinues });
  for (const { id, corrects } of turn)
    if (corrects && id !== ask.id) ledger.apply(id, { type: 'answer', id: message, turnContinues: false });
  return waits ? 'progress' : 'answer';
}

/** Ends a turn that finished without an error. If it gave no answer to an ask, that counts as a failed attempt. */
export function endTurn(ledger: Ledger, turn: Delivery[], hadFinal: boolean): void {
  const [first] = turn;
  const unanswered = first && !hadFinal ? requestOf(ledger.store, first) : undefined;
  if (unanswered) {
    const lastPosted = first?.claim?.lastMessage;
    const waits = ledger.outstanding(unanswered.id, turn).length > 0;
    if (lastPosted || waits) {
      recordReply(
        ledger,
        unanswered,
        lastPosted?.id ?? unanswered.message,
        lastPosted ? turn : turn.filter(({ corrects }) => !corrects),
      );
    } else if (isOpen(unanswered.state)) {
      applyToTurn(ledger, turn, { type: 'fault', reason: 'empty_answer', detail: null, retry: true });
      return;
    }
  }
  // Ack corrections too: even if no message answered them, they have been read.
  applyToTurn(
    ledger,
    turn.filter((delivery) => delivery.purpose === 'result' || delivery !== first),
    { type: 'ack' },
  );
  applyToTurn(ledger, turn, { type: 'release' });
}
