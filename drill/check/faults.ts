// Measures how long each fault took to cause a notice in a thread.
import { isOpen, type Receipt } from '../../src/protocol/delivery.ts';
import { TIMERS } from '../config.ts';
import { faultKinds } from '../fault-kinds.ts';
import type { History, InjectedFault } from '../history.ts';
import type { NotifiedSpan } from './notices.ts';
import { longestUptime, SLACK_MS, type StatePeriod } from './periods.ts';

export interface TimedFault extends InjectedFault {
  /** Milliseconds until the fault's first notice. Null if the fault was healed before a notice was due. */
  noticedAfter: number | null;
  /**
   * The longest that the fault blocked a delivery before a running relay marked it, and the limit for that time.
   */
  unnoticed: { ms: number; limit: number } | null;
}

export const DEAD_HOST_LIMIT_MS = TIMERS.lease + SLACK_MS;

/** For each notice code: which receipts show a delivery as not yet marked, and how long it may stay unmarked. */
const noticeRules: Record<string, { isUnmarked(receipt: Receipt): boolean; limit: number }> = {
  offline: {
    isUnmarked: ({ state, reason }) => isOpen(state) && reason !== 'offline' && reason !== 'delegated',
    limit: DEAD_HOST_LIMIT_MS,
  },
  // A stall is reported by a heartbeat, so the heartbeat's limit is added.
  stalled: {
    isUnmarked: ({ state, reason }) => state === 'working' && !reason,
    limit: TIMERS.stall + DEAD_HOST_LIMIT_MS,
  },
};

export function timeFaults(
  { faults, outages }: History,
  periods: StatePeriod[],
  notified: NotifiedSpan[],
): TimedFault[] {
  return faults.map((fault) => {
    const { kind, agents, from, to } = fault;
    const { notice: code } = faultKinds[kind];
    const affected = new Set(
      periods.filter(({ receipt }) => agents.includes(receipt.to)).map(({ receipt }) => receipt.id),
    );
    const first = notified.find(
      (it) => it.code === code && it.from >= from && it.from <= to && affected.has(it.delivery),
    );
    const noticedAfter = first ? first.from - from : null;
    const rule = code === undefined ? undefined : noticeRules[code];
    if (!rule) return { ...fault, noticedAfter, unnoticed: null };

    const waits = periods
      .filter((it) => it.to > from && it.from < to && agents.includes(it.receipt.to) && rule.isUnmarked(it.receipt))
      .map((it) => longestUptime({ from: Math.max(from, it.from), to: Math.min(to, it.to) }, outages));
    return { ...fault, noticedAfter, unnoticed: { ms: Math.max(0, ...waits), limit: rule.limit } };
  });
}
