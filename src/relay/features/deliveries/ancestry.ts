// Finds the workflows that an agent's event follows from, so that a workflow is not triggered by its own chain.
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import type { Transaction } from '../../core/transaction.ts';

export const workflowsOf = (work: Array<Delivery | undefined>): string[] => [
  ...new Set(work.flatMap((delivery) => delivery?.chain.workflows ?? [])),
];

/**
 * For an event that no open work explains: an agent may post, edit or react after it has answered. That follows from
 * the message that it responds to, and from its last answer in the thread.
 */
export function workflowsBehindLateEvent(tx: Transaction, agent: string, thread: string, message?: string): string[] {
  const ask = message === undefined ? undefined : tx.data.deliveries.get(deliveryId(message, agent));
  const last = tx.data.lastAnswers.get(thread);
  return [...new Set([...workflowsOf([ask]), ...(last?.agent === agent ? (last.workflows ?? []) : [])])];
}
