// Whether a delivery is making progress.
import { countsFrom, type Delivery } from './delivery.ts';
import type { Ledger } from './ledger.ts';

export const isWaiting = ({ state }: Delivery): boolean => state === 'queued' || state === 'offered';

/**
 * Held, stalled or waiting for a person. A delegated delivery is never blocked; only the ask that it waits for can be.
 */
export const isBlocked = ({ state, reason }: Delivery): boolean =>
  state === 'held' ? reason !== 'delegated' : state === 'working' && reason !== null;

/** Whether it waits for its recipient to begin, for any reason. */
export const awaitsRecipient = (delivery: Delivery): boolean =>
  isWaiting(delivery) || (delivery.state === 'held' && delivery.reason !== 'delegated');

/** How long it has waited for its recipient, in all its states so far. */
export const totalWait = (delivery: Delivery, now: number): number =>
  (delivery.waitedMs ?? 0) + (awaitsRecipient(delivery) ? now - countsFrom(delivery) : 0);

/** An attempt is working on it, and has neither stalled nor stopped for a person. */
export const isRunning = ({ state, reason }: Pick<Delivery, 'state' | 'reason'>): boolean =>
  state === 'working' && reason === null;

/** Whether the escalation clock runs: nothing is happening to the delivery, and other work is not the reason. */
export const isMakingNoProgress = (delivery: Delivery): boolean =>
  isBlocked(delivery) || (isWaiting(delivery) && !delivery.behind);

/** Whether people should look at the delivery: it is blocked, or has waited long enough to get a notice. */
export function isStuck(delivery: Delivery): boolean {
  const { purpose, reason, noticed, escalatedAt } = delivery;
  if (purpose === 'fyi' || reason === 'delegated') return false;
  return isBlocked(delivery) || noticed === 'delayed' || escalatedAt !== null;
}

/** Finds the first delivery that a delegated one depends on, at any depth, that is held or waits for a person. */
export function blockerOf(ledger: Ledger, { id, hold }: Delivery): Delivery | undefined {
  for (const awaited of hold === 'delegated' ? ledger.outstanding(id) : []) {
    const found = isBlocked(awaited) && awaited.reason !== 'stalled' ? awaited : blockerOf(ledger, awaited);
    if (found) return found;
  }
  return undefined;
}
