// Chooses the notices for a set of changes, and groups them so that there are few enough to be read.

import type { OwnerVerdict } from '../protocol/approvals.ts';
import { isOpen } from '../protocol/delivery.ts';
import type { Delivery, NoticeCode } from './delivery.ts';
import { isRunning } from './stuck.ts';

export interface DeliveryChange {
  delivery: Delivery;
  notice: NoticeCode | null;
  verdict?: OwnerVerdict;
}

export interface Notice {
  code: NoticeCode;
  /** The notice is posted in the thread of the first delivery. */
  deliveries: [Delivery, ...Delivery[]];
}

/** Changes with the same key share one notice. */
function groupKey(code: NoticeCode, delivery: Delivery): string {
  const { to, thread, channel, chain, from, reason } = delivery;
  if (code === 'escalated') return [code, to, isRunning(delivery) ? thread : channel, chain.origin].join();
  return code === 'expired' ? [code, to, channel, chain.origin, from].join() : [code, reason, to, thread].join();
}

export const isCoveredByNotice = (code: string, delivery: Delivery): boolean =>
  code === 'escalated' ? delivery.escalatedAt !== null : delivery.noticed === code;

/**
 * Returns one notice for each thread, agent and episode of a cause. Escalations and expiries are grouped across
 * threads. An episode lasts while any delivery that its notice covers is open and unchanged.
 */
export function noticesFor(changes: DeliveryChange[], openTo: (recipient: string) => Delivery[]): Notice[] {
  const groups = new Map<string, Notice>();
  for (const { delivery, notice: code } of changes) {
    if (code === null) continue;
    const group = groups.get(groupKey(code, delivery));
    if (group) group.deliveries.push(delivery);
    else groups.set(groupKey(code, delivery), { code, deliveries: [delivery] });
  }

  const fresh = new Set(changes.map(({ delivery, notice }) => `${notice}:${delivery.id}`));
  const running = new Map<string, Set<string>>();
  /** The group keys of this agent's episodes with this code that began before these changes. */
  const episodes = (code: NoticeCode, to: string): Set<string> => {
    const covered = (): Delivery[] =>
      openTo(to).filter((other) => isCoveredByNotice(code, other) && !fresh.has(`${code}:${other.id}`));
    const keys = running.get(code + to) ?? new Set(covered().map((other) => groupKey(code, other)));
    running.set(code + to, keys);
    return keys;
  };
  return [...groups].flatMap(([key, notice]) => {
    const [{ state, to }] = notice.deliveries;
    const isTimeout = notice.code === 'denied' || notice.code === 'unanswered';
    return isOpen(state) && !isTimeout && episodes(notice.code, to).has(key) ? [] : [notice];
  });
}

/** Whom a notice tags. Only an escalation or a bad outcome calls for anyone's attention. */
export function whomToNotify(
  code: NoticeCode,
  { state, reason, from, chain, purpose }: Delivery,
  owner: string | undefined,
): string[] {
  if (code === 'escalated') return [...new Set([owner ?? chain.origin, chain.origin])];
  if (isOpen(state)) return [];
  const sender = purpose === 'ask' ? [from] : [];
  if (state === 'cancelled') return reason === 'handed_over' ? [] : sender;
  return [...new Set([...sender, chain.origin])];
}
