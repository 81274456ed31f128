// Whether a delivery is making progress.
import type { Delivery } from './delivery.ts';
import type { Ledger } from './ledger.ts';

export const isWaiting = ({ state }: Delivery): boolean => state === 'queued' || state === 'offered';

/**
 * Held, stalled or waiting for a person. A delegated delivery is never blocked; only the ask that it waits for can be.
 */
export const isBlocked = ({ state, reason }: Delivery): boolean =>
  state === 'held' ? reason !== 'delegated' : state === 'working' && reason !== null;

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
