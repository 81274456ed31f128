// What a stored or refused answer does to its deliveries.

import { attemptIsOver, type MessageWork } from '../../../ledger/answers.ts';
import type { Delivery } from '../../../ledger/delivery.ts';
import { acceptsAnswer } from '../../../ledger/transitions.ts';
import { recordReply, workOf } from '../../../ledger/turns.ts';
import { isSolo } from '../../../protocol/directory.ts';
import type { ErrorReason } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowsOf } from './ancestry.ts';
import { postThreadNotice } from './notices.ts';

type StoredMessage = LogEntry & { channel: string };

function postSoloChatNotice(tx: Transaction, ask: Delivery, answer: StoredMessage): void {
  const { directory } = tx;
  const agent = directory.agent(ask.to);
  const owner = agent ? directory.nameOf(agent.owner) : '';
  const solo = tx.channel(answer.channel);
  const text = `@${directory.nameOf(ask.to)} has replied in the Solo chat #${solo.name}, which its owner ${owner} can read. Agents do not write in other people's DMs.`;
  postThreadNotice(tx, ask, {
    code: 'solo_chat',
    text,
    tags: [
      ['delivery', ask.id],
      ['solo', solo.id, answer.event.id],
    ],
  });
}

/**
 * Closes the asks that a stored message answers. If the message neither answers nor asks anything, it is recorded as
 * its turn's latest message.
 */
export function applyAnswer(tx: Transaction, { turn, late, answers }: MessageWork, message: StoredMessage): void {
  const { id, pubkey, content } = message.event;
  for (const ask of answers) {
    // A reply is only progress while its author waits for its own asks, and an attempt that has ended cannot wait.
    if (recordReply(tx.ledger, ask, id, turn) === 'progress' && late) throw attemptIsOver();
    if (ask.channel !== message.channel) postSoloChatNotice(tx, ask, message);
    if (tx.data.keptAnswers.get(ask.id)) tx.data.keptAnswers.remove(ask.id);
  }
  if (!tx.ledger.store.isAgent(pubkey)) return;
  if (answers.length > 0) {
    const places = [message.thread, isSolo(tx.channel(message.channel)) ? message.channel : null];
    const workflows = workflowsOf(answers);
    const answer = { agent: pubkey, ...(workflows.length > 0 && { workflows }) };
    for (const place of places) if (place) tx.data.lastAnswers.put({ id: place, ...answer });
  } else if (
    turn[0]?.session.thread === message.thread &&
    !tx.data.deliveries.where('message', id).some(({ awaited }) => awaited)
  ) {
    tx.ledger.apply(turn[0].id, { type: 'post', id, digest: digest(content.trim()) });
  }
}

/** Fails the deliveries of a refused answer where everyone can see it, and saves the answer's text for `retry`. */
export function recordRefusedAnswer(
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
  const workFailsToo = tx.ledger.outstanding(work.id).length === 0 && acceptsAnswer(work);
  tx.data.keptAnswers.put({ id: workFailsToo ? work.id : first.id, text: refused.text, event: refused.event });
  tx.data.lastErrors.put({
    id: first.to,
    at: tx.now,
    delivery: first.id,
    text: `The relay refused its answer: ${refused.why}`,
  });
}
