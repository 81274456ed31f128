// Works out which deliveries had a notice, and for what time. A receipt only requests a notice: the proof is the notice
// in the thread.
import { isOpen } from '../../src/protocol/delivery.ts';
import type { History, Span } from '../history.ts';
import { groupBy } from './group.ts';
import type { StatePeriod } from './periods.ts';

export interface NotifiedSpan extends Span {
  delivery: string;
  code: string;
}

interface NoticeRequest extends NotifiedSpan {
  /** Deliveries in one episode share a notice. */
  episode: string;
  /** A notice about an outcome covers only the deliveries that ended at the same moment. */
  coversUntil: number;
  /** Whether a notice that lists this delivery was posted at the right time and in the right place. */
  isPosted: boolean;
}

/** An escalation lasts until the delivery is being worked on again, or is closed. */
const endsEscalation = ({ receipt: { state, reason } }: StatePeriod): boolean =>
  !isOpen(state) || reason === 'delegated' || (state === 'working' && reason === null);

export function checkNotices(
  { messages, notices }: History,
  periods: StatePeriod[],
): { notified: NotifiedSpan[]; doubled: string[] } {
  const messagesById = new Map(messages.map((message) => [message.id, message]));
  const posted = notices.flatMap(({ deliveries, ...notice }) => deliveries.map((id) => ({ ...notice, id })));
  const postedByKey = groupBy(posted, ({ id, code }) => `${code} ${id}`);
  const traces = groupBy(periods, ({ receipt }) => receipt.id);

  const requests = periods.flatMap((period) => {
    const { id, to: agent, message, state } = period.receipt;
    const { channel, thread } = messagesById.get(message) ?? {};
    return period.noticeRequests.map(({ code, at }): NoticeRequest => {
      const isEscalation = code === 'escalated';
      const recovery = traces.get(id)?.find((it) => it.from >= at && endsEscalation(it));
      const isInPlace = (it: (typeof posted)[number]): boolean =>
        it.at === at && it.channel === channel && (isEscalation || it.thread === thread);
      const to = isEscalation ? (recovery?.from ?? Number.POSITIVE_INFINITY) : period.to;
      return {
        delivery: id,
        code,
        from: at,
        to,
        coversUntil: isOpen(state) ? to : at,
        episode: [code, agent, isEscalation ? channel : thread].join(),
        isPosted: postedByKey.get(`${code} ${id}`)?.some(isInPlace) ?? false,
      };
    });
  });

  const notifiedUntil = new Map<string, number>();
  const notified = requests
    .sort((a, b) => a.from - b.from || Number(b.isPosted) - Number(a.isPosted))
    .filter(({ episode, isPosted, from, coversUntil }) => {
      const until = notifiedUntil.get(episode) ?? Number.NEGATIVE_INFINITY;
      if (!isPosted && from > until) return false;
      notifiedUntil.set(episode, Math.max(until, coversUntil));
      return true;
    });

  const requestsByKey = groupBy(requests, ({ delivery, code }) => `${code} ${delivery}`);
  const doubled = [...postedByKey].filter(([key, all]) => all.length > (requestsByKey.get(key)?.length ?? 0));
  return { notified, doubled: doubled.map(([key, all]) => `the notice ${key} is posted ${all.length} times`) };
}
