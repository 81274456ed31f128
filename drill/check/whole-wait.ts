// Checks each ask's whole wait. One that keeps changing state meets every state's deadline, and could still wait for ever.
import { isOpen } from '../../src/protocol/delivery.ts';
import { TIMERS } from '../config.ts';
import type { History } from '../history.ts';
import { groupBy } from './group.ts';
import type { NotifiedSpan } from './notices.ts';
import { longestUptime, SLACK_MS, type StatePeriod } from './periods.ts';

const MAX_WAIT_MS = 6 * TIMERS.escalate;

const isWaiting = ({ receipt: { state, reason } }: StatePeriod): boolean =>
  isOpen(state) && state !== 'working' && reason !== 'delegated';

/** The parts of a delivery's waits that come after it has waited for the limit in all. */
function overdueParts(waits: StatePeriod[]): StatePeriod[] {
  let remaining = MAX_WAIT_MS;
  return waits.flatMap((wait) => {
    const from = wait.from + Math.max(0, remaining);
    remaining -= wait.to - wait.from;
    return from < wait.to ? { ...wait, from } : [];
  });
}

export function checkWholeWaits({ outages }: History, periods: StatePeriod[], notified: NotifiedSpan[]): string[] {
  const escalations = groupBy(notified, ({ code, delivery }) => (code === 'escalated' ? delivery : null));
  return [...groupBy(periods.filter(isWaiting), ({ receipt }) => receipt.id)].flatMap(([id, waits]) => {
    const escalatedAt = escalations.get(id)?.[0]?.from ?? Number.POSITIVE_INFINITY;
    const unnoticed = overdueParts(waits).map(({ from, to }) => ({ from, to: Math.min(to, escalatedAt) }));
    const lateMs = unnoticed.reduce((sum, span) => sum + longestUptime(span, outages), 0);
    return lateMs > SLACK_MS
      ? `delivery ${id} waited over ${MAX_WAIT_MS + lateMs} ms in all, and did not escalate`
      : [];
  });
}
