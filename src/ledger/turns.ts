// What an agent's turn, and the messages that it writes, do to its deliveries.
import { isOpen } from '../protocol/delivery.ts';
import type { TurnRef } from '../protocol/message-tags.ts';
import type { Delivery } from './delivery.ts';
import type { Input } from './inputs.ts';
import type { Ledger } from './ledger.ts';
import type { LedgerStore } from './ledger-store.ts';
import { takesAnswer } from './transitions.ts';

/** The deliveries of a turn that still holds its lease, its own first. Empty if the attempt is an older one. */
export function turnOf(store: LedgerStore, { delivery, attempt }: TurnRef): Delivery[] {
  const first = store.get(delivery);
  if (!first?.claim || first.attempt !== attempt) return [];
  return [first, ...store.openTo(first.to).filter(({ id, claim }) => id !== delivery && claim?.turn === delivery)];
}

/** The delivery that a turn's asks are caused by: for a result, the ask that was delegated. */
export const workOf = (store: LedgerStore, delivery: Delivery): Delivery =>
  (delivery.purpose === 'result' && delivery.cause !== null ? store.get(delivery.cause) : undefined) ?? delivery;

/** The ask that a turn's final message answers, if any still wants an answer. */
export function requestOf(store: LedgerStore, delivery: Delivery): Delivery | undefined {
  const work = workOf(store, delivery);
  return work.purpose === 'ask' && takesAnswer(work) ? work : undefined;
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
 * The recipient has written its final message, after reading the results in `turn`. That is the answer, unless
 * something that it asked for is still open: then it is progress, and the delivery waits.
 */
export function reply(ledger: Ledger, ask: Delivery, message: string, turn: Delivery[]): 'answer' | 'progress' {
  ackResults(ledger, turn);
  const waits = ledger.outstanding(ask.id).length > 0;
  const goesOn = turn.some(({ id }) => id === ask.id);
  ledger.apply(ask.id, waits ? { type: 'hold', reason: 'delegated' } : { type: 'answer', id: message, goesOn });
  for (const { id, corrects } of turn)
    if (corrects && id !== ask.id) ledger.apply(id, { type: 'answer', id: message, goesOn: false });
  return waits ? 'progress' : 'answer';
}

/** A turn has ended well. If it owed an answer and gave none, that counts as a failed attempt. */
export function endTurn(ledger: Ledger, turn: Delivery[], hadFinal: boolean): void {
  const [first] = turn;
  const owed = first && !hadFinal ? requestOf(ledger.store, first) : undefined;
  if (owed) {
    const said = first?.claim?.lastMessage;
    const waits = ledger.outstanding(owed.id, turn).length > 0;
    if (said || waits) {
      reply(ledger, owed, said?.id ?? owed.message, said ? turn : turn.filter(({ corrects }) => !corrects));
    } else if (isOpen(owed.state)) {
      applyToTurn(ledger, turn, { type: 'fault', reason: 'empty_answer', detail: null, retry: true });
      return;
    }
  }
  // A correction that no message answered has still been read.
  applyToTurn(
    ledger,
    turn.filter((delivery) => delivery.purpose === 'result' || delivery !== first),
    { type: 'ack' },
  );
  applyToTurn(ledger, turn, { type: 'release' });
}
