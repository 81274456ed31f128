// How long each fault took to show in a thread.
import { isOpen, type Receipt } from '../../src/protocol/delivery.ts';
import { TIMERS } from '../cast.ts';
import { faultKinds } from '../fault-kinds.ts';
import type { History, Struck } from '../history.ts';
import type { Told } from './notices.ts';
import { longestRun, SLACK, type Stay } from './stays.ts';

export interface Timed extends Struck {
  /** Milliseconds to its first notice, or null if it was mended before it earned one. */
  noticedAfter: number | null;
  /** The longest that a running relay let it hold up a delivery before it said so, and the limit for that. */
  unnoticed: { ms: number; limit: number } | null;
}

export const DEAD_HOST_LIMIT = TIMERS.lease + SLACK;

/** By the notice that a fault earns: the deliveries that it holds up, and for how long they may not say so. */
const watches: Record<string, { holdsUp(receipt: Receipt): boolean; limit: number }> = {
  offline: {
    holdsUp: ({ state, reason }) => isOpen(state) && reason !== 'offline' && reason !== 'delegated',
    limit: DEAD_HOST_LIMIT,
  },
  // It is a heartbeat that reports the silence.
  stalled: { holdsUp: ({ state, reason }) => state === 'working' && !reason, limit: TIMERS.stall + DEAD_HOST_LIMIT },
};

export function timeFaults({ faults, outages }: History, stays: Stay[], told: Told[]): Timed[] {
  const agentOf = new Map(stays.map(({ receipt }) => [receipt.id, receipt.to]));
  return faults.map((fault) => {
    const { kind, agents, from, to } = fault;
    const { notice: code = '' } = faultKinds[kind];
    const first = told.find(
      (it) => it.code === code && it.from >= from && it.from <= to && agents.includes(agentOf.get(it.delivery) ?? ''),
    );
    const noticedAfter = first ? first.from - from : null;
    const watch = watches[code];
    if (!watch) return { ...fault, noticedAfter, unnoticed: null };

    const waits = stays
      .filter((it) => it.to > from && it.from < to && agents.includes(it.receipt.to) && watch.holdsUp(it.receipt))
      .map((it) => longestRun({ from: Math.max(from, it.from), to: Math.min(to, it.to) }, outages));
    return { ...fault, noticedAfter, unnoticed: { ms: Math.max(0, ...waits), limit: watch.limit } };
  });
}
