// Checks that no delivery stayed open past a deadline without a notice. The deadlines come from the docs, not from the
// ledger's code.
import { isBad, isOpen, type Receipt } from '../../src/protocol/delivery.ts';
import { SECOND } from '../../src/protocol/time.ts';
import { isBuilder, TIMERS } from '../config.ts';
import type { History } from '../history.ts';
import { MAX_TURN_MS } from '../model.ts';
import { groupBy } from './group.ts';
import type { NotifiedSpan } from './notices.ts';
import { longestUptime, SLACK_MS, type StatePeriod } from './periods.ts';

interface Deadline {
  /** Milliseconds from the start of the period. */
  after: number;
  /** The notice that must be posted by then. If null, the period must have ended by then. */
  code: string | null;
  slack?: number;
}

const { lease, pickup, stall, escalate, retry_pause } = TIMERS;

/** A builder's turn makes progress before and after its model's call: it merges, runs the check, and publishes. */
const MAX_BUILDER_TURN_MS = 10 * SECOND;

function deadlinesFor({ to, state, reason }: Receipt): Deadline[] {
  if (isBad(state)) return [{ after: 0, code: state }];
  if (!isOpen(state) || reason === 'delegated') return [];
  if (reason === 'retrying') return [{ after: 6 * retry_pause, code: null }];
  if (reason === 'busy') return [{ after: 6 * escalate, code: 'escalated' }];
  const turnMs = isBuilder(to) ? MAX_BUILDER_TURN_MS : MAX_TURN_MS;
  // After an outage, the relay gives hosts a full lease before it checks their turns.
  if (state === 'working' && reason === null)
    return [{ after: turnMs + Math.max(stall, 2 * lease), code: null, slack: lease + SLACK_MS }];
  const first = reason === null ? { after: pickup, code: 'delayed' } : { after: 0, code: reason };
  return [first, { after: escalate, code: 'escalated' }];
}

export function checkSilence({ outages }: History, periods: StatePeriod[], notified: NotifiedSpan[]): string[] {
  const notifiedByDelivery = groupBy(notified, ({ delivery }) => delivery);

  function isMet({ receipt, from, to }: StatePeriod, { after, code, slack = SLACK_MS }: Deadline): boolean {
    const inTime = (at: number): boolean =>
      after === 0 ? at === from : longestUptime({ from: from + after, to: at }, outages) <= slack;
    if (after > 0 && inTime(to)) return true;
    return (
      notifiedByDelivery.get(receipt.id)?.some((it) => it.code === code && it.to >= to && inTime(it.from)) ?? false
    );
  }

  return periods.flatMap((period) => {
    const { id, to, state, reason } = period.receipt;
    const name = `delivery ${id} to ${to} was ${[state, reason].filter(Boolean).join(': ')}`;
    if (period.isLast && isOpen(state)) return `${name} at the end, long after the last fault`;
    const missed = deadlinesFor(period.receipt).filter((deadline) => !isMet(period, deadline));
    return missed.map(
      ({ code }) => `${name} for ${period.to - period.from} ms from ${period.from}, with no notice (${code})`,
    );
  });
}
