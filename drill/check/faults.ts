// How long each fault took to show in a thread.
import { isOpen } from '../../src/protocol/delivery.ts';
import { TIMERS } from '../cast.ts';
import { faultKinds } from '../fault-kinds.ts';
import type { History, Struck } from '../history.ts';
import { longestRun, SLACK, type Stay } from './stays.ts';

export interface Timed extends Struck {
  /** Milliseconds to its notice, or null if it was mended before it earned one. */
  noticedAfter: number | null;
  /** For a host that went silent: the longest that a running relay left its work waiting without a notice. */
  unnoticedFor: number | null;
}

export const DEAD_HOST_LIMIT = TIMERS.lease + SLACK;

export function timeFaults({ faults, notices, outages }: History, stays: Stay[]): Timed[] {
  const agentOf = new Map(stays.map(({ receipt }) => [receipt.id, receipt.to]));
  const open = stays.filter(({ receipt }) => isOpen(receipt.state) && receipt.reason !== 'delegated');

  return faults.map((fault) => {
    const { kind, agents, from, to } = fault;
    const { notice: code, on } = faultKinds[kind];
    const notice = notices.find(
      (it) =>
        it.code === code && it.at >= from && it.at <= to && agents.includes(agentOf.get(it.deliveries[0] ?? '') ?? ''),
    );
    const noticedAfter = notice ? notice.at - from : null;
    if (on !== 'host' || !code) return { ...fault, noticedAfter, unnoticedFor: null };

    // A host that nobody waits for earns no notice, and what is held already has had its own.
    const waiting = open.filter((it) => agents.includes(it.receipt.to) && it.receipt.reason !== code && it.to > from);
    const since = Math.max(from, Math.min(to, ...waiting.map((it) => it.from)));
    return { ...fault, noticedAfter, unnoticedFor: longestRun({ from: since, to: notice?.at ?? to }, outages) };
  });
}
