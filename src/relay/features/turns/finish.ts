// The end of a hosted turn. Its messages and its outcome commit together, or not at all.

import { attemptIsOver } from '../../../ledger/answers.ts';
import type { Delivery } from '../../../ledger/delivery.ts';
import { applyToTurn, endTurn, turnOf, workOf } from '../../../ledger/turns.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { digest, type NostrEvent } from '../../../protocol/event.ts';
import { readFiles } from '../../../protocol/files.ts';
import type { HostInput, TurnOutcome } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { readMessageTags, type TurnRef } from '../../../protocol/message-tags.ts';
import { applyEvent, checkEvent, findDuplicate } from '../../core/ingest.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { resetAlertThrottle } from '../agents/alerts.ts';
import { recordRefusedAnswer } from '../deliveries/answers.ts';
import { recordTurnEnd } from '../tasks/progress.ts';
import { recordUsage } from '../usage/record.ts';

/** Whether the agent has already, in this turn, replied to or acked the ask that these events would answer. */
function isClosedByTool({ ledger }: Transaction, [first]: Delivery[], events: NostrEvent[]): boolean {
  if (!first) return false;
  const answers = events.some((event) => readMessageTags(event).answers !== undefined);
  const { state } = answers ? workOf(ledger.store, first) : first;
  return state === 'answered' || state === 'acked';
}

function postFinalMessage(tx: Transaction, agent: string, events: NostrEvent[], turn: () => Delivery[]): void {
  const [first] = events;
  if (first && findDuplicate(tx, first)) return;
  // A model that has posted its answer with a tool tends to repeat it as its final message.
  const lastMessage = turn()[0]?.claim?.lastMessage;
  const isOneText = first && events.length === 1 && readFiles(first).length === 0;
  const isRepeat = isOneText && digest(first.content.trim()) === lastMessage?.digest;
  const claimed = turn();
  const posts = isRepeat || isClosedByTool(tx, claimed, events) ? [] : events;
  if (posts.length === 0 && claimed.length === 0) throw attemptIsOver();

  for (const event of posts) applyEvent(tx, agent, event);
  const last = posts.at(-1);
  endTurn(tx.ledger, turn(), last !== undefined && readMessageTags(last).answers !== undefined);
  for (const { id } of claimed) if (tx.data.keptAnswers.get(id)) tx.data.keptAnswers.remove(id);
}

function applyOutcome(tx: Transaction, agent: string, ref: TurnRef, outcome: TurnOutcome): void {
  const { ledger, data } = tx;
  const turn = (): Delivery[] => turnOf(ledger.store, ref).filter(({ to }) => to === agent);
  if (outcome.type === 'final') {
    // A follow-up may only be saying that the runtime has died.
    const isFollowUp = data.deliveries.get(ref.delivery)?.followUp !== undefined;
    postFinalMessage(tx, agent, outcome.events, turn);
    if (isFollowUp) return;
    resetAlertThrottle(tx, agent);
    if (outcome.events.length > 0 && tx.data.lastErrors.get(agent)) tx.data.lastErrors.remove(agent);
    return;
  }
  if (turn().length === 0) throw attemptIsOver();
  switch (outcome.type) {
    case 'error':
      data.lastErrors.put({ id: agent, at: tx.now, text: outcome.detail });
      applyToTurn(ledger, turn(), {
        type: 'fault',
        reason: outcome.retry ? 'attempts' : 'runtime_error',
        detail: outcome.detail,
        retry: outcome.retry,
      });
      break;
    case 'declined':
      applyToTurn(ledger, turn(), { type: 'decline', reason: 'not_allowed', detail: outcome.detail });
      break;
    case 'refused':
      recordRefusedAnswer(tx, turn(), { why: outcome.detail, reason: outcome.reason, text: outcome.text, event: null });
      break;
    case 'released':
      applyToTurn(ledger, turn(), { type: 'release' });
  }
}

/** The message that a turn ended with: its final one, if that was stored, or else one that it sent with a tool. */
function findAnswer({ data, ledger }: Transaction, turn: Delivery, events: NostrEvent[]): string | undefined {
  const final = events.findLast((event) => (readMessageTags(event).part?.index ?? 1) === 1);
  if (final && data.events.get(final.id)) return final.id;
  return workOf(ledger.store, turn).answer ?? turn.claim?.lastMessage?.id;
}

export async function finishTurn(
  node: RelayNode,
  { agent, host }: { agent: string; host: string },
  { outcome, usage, ...ref }: HostInput<'finish'>,
): Promise<void> {
  const events = outcome.type === 'final' ? outcome.events : [];
  if (events.some(({ kind }) => kind !== Kind.message)) throw new Refusal('invalid', 'a turn ends with messages only');
  if (events.length > 0) node.rates.take('write', agent);
  await Promise.all(events.map((event) => checkEvent(node, agent, event)));
  const act = { type: 'finishTurn', host } as const;
  const count = (tx: Transaction): void => recordUsage(tx, { ...ref, usage }, (pubkey) => pubkey === agent);
  try {
    await node.store.write(agent, act, (tx) => {
      tx.callingHost = host;
      // First, so that its record is looked up in the same round trip as the answer's thread.
      count(tx);
      const [turn] = turnOf(tx.ledger.store, ref);
      applyOutcome(tx, agent, ref, outcome);
      if (turn?.to === agent) recordTurnEnd(tx, turn, findAnswer(tx, turn, events));
    });
  } catch (error) {
    // Nobody wants the outcome any more, but the work has been paid for, and the host will not report it again.
    if (usage && error instanceof WilcoError && error.code === 'conflict') await node.store.write(agent, act, count);
    throw error;
  }
}
