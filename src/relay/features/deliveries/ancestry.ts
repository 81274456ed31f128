// Finds the workflows that an agent's event follows from, so that a workflow is not triggered by its own chain.
import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { isWithin, MINUTE } from '../../../protocol/time.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';

/** For this long after an agent's work has ended, whatever it starts by itself is taken to follow from that work. */
const FOLLOWS_WORK_MS = 10 * MINUTE;

export const workflowsOf = (work: Array<Delivery | undefined>): string[] => [
  ...new Set(work.flatMap((delivery) => delivery?.chain.workflows ?? [])),
];

function recentWorkOf({ data, now }: Transaction, agent: string): Array<[workflow: string, endedAt: number]> {
  const endedAt = data.lastAnswers.get(agent)?.workflowsEndedAt ?? {};
  return Object.entries(endedAt).filter(([, at]) => isWithin(FOLLOWS_WORK_MS, at, now));
}

export const recordWorkflowWork: LedgerListener = (tx, { changes }) => {
  for (const { to, state, purpose, recipientType, chain } of changes.map(({ delivery }) => delivery)) {
    if (isOpen(state) || purpose === 'fyi' || recipientType === 'person' || !chain.workflows?.length) continue;
    const ended = [...recentWorkOf(tx, to), ...chain.workflows.map((workflow) => [workflow, tx.now] as const)];
    tx.data.lastAnswers.put({ id: to, agent: to, workflowsEndedAt: Object.fromEntries(ended) });
  }
};

export const recentWorkflowsOf = (tx: Transaction, agent: string): string[] =>
  recentWorkOf(tx, agent).map(([workflow]) => workflow);

/**
 * For an event that no open work explains: an agent may post, edit or react after it has answered. That follows from
 * the message that it responds to, from its last answer in the thread, and from the work that it has just ended.
 */
export function workflowsBehindLateEvent(tx: Transaction, agent: string, thread: string, message?: string): string[] {
  const ask = message === undefined ? undefined : tx.data.deliveries.get(deliveryId(message, agent));
  const last = tx.data.lastAnswers.get(thread);
  const inThread = last?.agent === agent ? (last.workflows ?? []) : [];
  return [...new Set([...workflowsOf([ask]), ...inThread, ...recentWorkflowsOf(tx, agent)])];
}
