import type { Delivery } from '../../ledger/delivery.ts';
import { followUpEnvelope } from '../../ledger/envelopes.ts';
import { workOf } from '../../ledger/turns.ts';
import type { Transaction } from './transaction.ts';

/** The ask that a turn serves, through any results and follow-ups in between. */
export function findAsk(tx: Transaction, delivery: Delivery): Delivery | undefined {
  const work = workOf(tx.ledger.store, delivery);
  const { id, purpose, message, followUp, seq } = work;
  if (followUp === undefined) return purpose === 'ask' ? work : undefined;
  const earlier = tx.data.deliveries
    .where('message', message)
    .find((candidate) => followUpEnvelope(candidate, followUp, seq).id === id);
  return earlier && findAsk(tx, earlier);
}

/** The task that a reply joins. A thread that an agent began in the course of a task belongs to that task. */
export const taskOfThread = ({ data }: Transaction, thread: string): string =>
  data.deliveries.where('message', thread)[0]?.task ?? thread;
