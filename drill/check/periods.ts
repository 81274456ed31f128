// Turns a delivery's receipts into the periods that the delivery spent in each state.
import type { Receipt } from '../../src/protocol/delivery.ts';
import { SECOND } from '../../src/protocol/time.ts';
import type { History, Span } from '../history.ts';
import { groupBy } from './group.ts';

/** How late a running relay may meet a deadline. */
export const SLACK_MS = 2 * SECOND;

export interface StatePeriod extends Span {
  receipt: Receipt;
  isLast: boolean;
  /** The notices that the period's receipts requested, one per code. */
  noticeRequests: Array<{ code: string; at: number }>;
}

const isSamePeriod = (a: Receipt, b: Receipt | undefined): boolean =>
  a.state === b?.state && a.reason === b.reason && a.attempt === b.attempt;

export function toStatePeriods({ receipts, endedAt }: History): StatePeriod[] {
  return [...groupBy(receipts, ({ id }) => id).values()].flatMap((trace) => {
    const starts = trace.flatMap((receipt, index) => (isSamePeriod(receipt, trace[index - 1]) ? [] : index));
    return starts.map((start, index): StatePeriod => {
      const end = starts[index + 1] ?? trace.length;
      const [receipt, next] = [trace[start] as Receipt, trace[end]];
      const byCode = groupBy(trace.slice(start, end), ({ notice }) => notice);
      const noticeRequests = [...byCode].map(([code, [first]]) => ({ code, at: first?.at ?? 0 }));
      return { receipt, from: receipt.at, to: next?.at ?? endedAt, isLast: !next, noticeRequests };
    });
  });
}

/** The longest part of a span for which a relay ran without a break. */
export function longestUptime({ from, to }: Span, outages: Span[]): number {
  const breaks = outages.filter((it) => it.to > from && it.from < to).sort((a, b) => a.from - b.from);
  let [longest, since] = [0, from];
  for (const outage of breaks) [longest, since] = [Math.max(longest, outage.from - since), Math.max(since, outage.to)];
  return Math.max(longest, to - since);
}
