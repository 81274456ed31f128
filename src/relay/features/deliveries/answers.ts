// What a stored or refused answer does to its deliveries.

import { attemptIsOver, type Work } from '../../../ledger/answers.ts';
import type { Delivery } from '../../../ledger/delivery.ts';
import { takesAnswer } from '../../../ledger/transitions.ts';
import { reply, workOf } from '../../../ledger/turns.ts';
import { isSolo } from '../../../protocol/directory.ts';
import type { ErrorReason } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Transaction } from '../../core/transaction.ts';
import { postInThread } from './notices.ts';

function pointToSolo(tx: Transaction, ask: Delivery, answer: LogEntry): void {
  const { directory } = tx;
  const owner = directory.nameOf(directory.agent(ask.to)?.owner ?? '');
  const solo = tx.channel(answer.channel ?? '');
  const text = `@${directory.nameOf(ask.to)} has replied in the Solo chat #${solo.name}, which its owner ${owner} can read. Agents do not write in other people's DMs.`;
  postInThread(tx, ask, {
    code: 'solo_chat',
    text,
    tags: [
      ['delivery', ask.id],
      ['solo', solo.id, answer.event.id],
    ],
  });
}

/** Closes what a stored message answers, or else, unless it asks something, notes it as its turn's latest word. */
export function applyAnswer(tx: Transaction, { turn, late, answers }: Work, message: LogEntry): void {
  const { id, pubkey, content } = message.event;
  for (const ask of answers) {
    // A person's own mentions begin chains of their own, so nothing of theirs is ever outstanding.
    if (reply(tx.ledger, ask, id, turn) === 'progress' && late) throw attemptIsOver();
    if (ask.channel !== message.channel) pointToSolo(tx, ask, message);
    if (tx.data.keptAnswers.get(ask.id)) tx.data.keptAnswers.remove(ask.id);
  }
  if (!tx.ledger.store.isAgent(pubkey)) return;
  if (answers.length > 0) {
    const places = [message.thread, isSolo(tx.channel(message.channel ?? '')) ? message.channel : null];
    for (const place of places) if (place) tx.data.lastAnswers.put({ id: place, agent: pubkey });
  } else if (
    turn[0]?.session.thread === message.thread &&
    !tx.data.deliveries.where('message', id).some(({ awaited }) => awaited)
  ) {
    tx.ledger.apply(turn[0].id, { type: 'say', id, digest: digest(content.trim()) });
  }
}

/** An answer was refused. Its delivery fails where everyone can see it, and the text is kept for `retry`. */
export function keepRefusedAnswer(
  tx: Transaction,
  turn: Delivery[],
  refused: { why: string; reason?: ErrorReason; text: string; event: LogEntry['event'] | null },
): void {
  const [first] = turn;
  if (!first) return;
  for (const { id } of turn)
    tx.ledger.apply(id, {
      type: 'fault',
      reason: 'publish_refused',
      detail: refused.why,
      refusalReason: refused.reason,
      retry: false,
    });
  const work = workOf(tx.ledger.store, first);
  const failsWithIt = tx.ledger.outstanding(work.id).length === 0 && takesAnswer(work);
  tx.data.keptAnswers.put({ id: failsWithIt ? work.id : first.id, text: refused.text, event: refused.event });
  tx.data.lastErrors.put({
    id: first.to,
    at: tx.now,
    delivery: first.id,
    text: `The relay refused its answer: ${refused.why}`,
  });
}
