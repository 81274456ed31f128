// Which deliveries people were told of, and from when to when. A receipt calls for a notice; only the thread proves it.
import { isOpen } from '../../src/protocol/delivery.ts';
import type { History, Span } from '../history.ts';
import { groupBy } from './group.ts';
import type { Stay } from './stays.ts';

export interface Told extends Span {
  delivery: string;
  code: string;
}

interface Call extends Told {
  /** Deliveries in one episode share a notice. */
  episode: string;
  /** An outcome's notice covers only what ended with it. */
  coversUntil: number;
  isNamed: boolean;
}

/** An escalation stands until the delivery is at work again, or over. */
const endsEscalation = ({ receipt: { state, reason } }: Stay): boolean =>
  !isOpen(state) || reason === 'delegated' || (state === 'working' && reason === null);

export function checkNotices({ messages, notices }: History, stays: Stay[]): { told: Told[]; doubled: string[] } {
  const places = new Map(messages.map((message) => [message.id, message]));
  const namings = notices.flatMap(({ deliveries, ...notice }) => deliveries.map((id) => ({ ...notice, id })));
  const naming = groupBy(namings, ({ id, code }) => `${code} ${id}`);
  const traces = groupBy(stays, ({ receipt }) => receipt.id);

  const calls = stays.flatMap((stay) => {
    const { id, to: agent, message, state } = stay.receipt;
    const { channel, thread } = places.get(message) ?? {};
    return stay.calls.map(({ code, at }): Call => {
      const isEscalation = code === 'escalated';
      const recovery = traces.get(id)?.find((it) => it.from >= at && endsEscalation(it));
      const isInPlace = (it: (typeof namings)[number]): boolean =>
        it.at === at && it.channel === channel && (isEscalation || it.thread === thread);
      const to = isEscalation ? (recovery?.from ?? Number.POSITIVE_INFINITY) : stay.to;
      return {
        ...{ delivery: id, code, from: at, to, coversUntil: isOpen(state) ? to : at },
        episode: [code, agent, isEscalation ? channel : thread].join(),
        isNamed: naming.get(`${code} ${id}`)?.some(isInPlace) ?? false,
      };
    });
  });

  const toldUntil = new Map<string, number>();
  const told = calls
    .sort((a, b) => a.from - b.from || Number(b.isNamed) - Number(a.isNamed))
    .filter(({ episode, isNamed, from, coversUntil }) => {
      const until = toldUntil.get(episode) ?? Number.NEGATIVE_INFINITY;
      if (!isNamed && from > until) return false;
      toldUntil.set(episode, Math.max(until, coversUntil));
      return true;
    });

  const called = groupBy(calls, ({ delivery, code }) => `${code} ${delivery}`);
  const doubled = [...naming].filter(([key, all]) => all.length > (called.get(key)?.length ?? 0));
  return { told, doubled: doubled.map(([key, all]) => `the notice ${key} is posted ${all.length} times`) };
}
