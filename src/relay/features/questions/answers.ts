// The relay's side of the command that answers a runtime's question.
import { type AskedQuestion, type Delivery, waitingQuestions } from '../../../ledger/delivery.ts';
import { applyToTurn } from '../../../ledger/turns.ts';
import { readAnswer, requestIdOf } from '../../../protocol/control.ts';
import { Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import type { Transaction } from '../../core/transaction.ts';

export interface AnsweredQuestion {
  asked: AskedQuestion;
  /** The deliveries of the turn that asked. */
  turn: [Delivery, ...Delivery[]];
}

/** Finds the question that a command answers. Throws unless it is still waiting, so the first answer wins. */
export function findAnsweredQuestion({ ledger }: Transaction, agent: string, event: NostrEvent): AnsweredQuestion {
  const request = requestIdOf(event);
  const askedIn = (delivery: Delivery): AskedQuestion | undefined =>
    waitingQuestions(delivery).find(({ id }) => id === request);
  const turn = ledger.store.openTo(agent).filter(askedIn);
  const first = turn.find(({ id, claim }) => claim?.turn === id);
  const asked = first && askedIn(first);
  if (!first || !asked)
    throw new Refusal('duplicate', 'that question is already answered, or the agent has stopped waiting for it');
  return { asked, turn: [first, ...turn.filter((delivery) => delivery !== first)] };
}

export function recordAnswer(tx: Transaction, { asked, turn }: AnsweredQuestion, event: NostrEvent): void {
  const { problem } = readAnswer(event, asked.question);
  if (problem !== null) throw new Refusal('invalid', problem);
  applyToTurn(tx.ledger, turn, { type: 'decide', approval: asked.id });
}
