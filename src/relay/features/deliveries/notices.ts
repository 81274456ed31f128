// Notices: what the relay says in a thread.
import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { type Notice, tells } from '../../../ledger/notices.ts';
import { type Clock, explain, shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { threadTags } from '../../../protocol/message-tags.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { Transaction } from '../../core/transaction.ts';
import { deliveryView } from './views.ts';

const MOST_NAMED = 100;

/** A notice has many readers, so its times are in UTC. */
export const utcClock = (now: number): Clock => ({
  now,
  format(at) {
    const [day, time = ''] = new Date(at).toISOString().split('T');
    return `${time.slice(0, 5)} UTC${day === new Date(now).toISOString().slice(0, 10) ? '' : ` on ${day}`}`;
  },
});

export function postInThread(
  tx: Transaction,
  { channel, thread }: Place,
  notice: { code: string; text: string; tags: string[][] },
): void {
  if (!tx.directory.channel(channel)) return;
  const tags = [
    ['h', channel],
    ...threadTags({ root: thread, parent: thread }),
    ['notice', notice.code],
    ...notice.tags,
  ];
  tx.appendRelayEvent({ kind: Kind.message, tags, content: notice.text }, { channel, thread, depth: 1 });
}

function lead({ code, deliveries }: Notice, name: string, now: number): string {
  const [{ state, purpose, stuckSince, since }] = deliveries;
  const one = purpose === 'result' ? 'The result' : 'The message';
  const [subject, is, has] =
    deliveries.length === 1 ? [one, 'is', 'has'] : [`${deliveries.length} messages`, 'are', 'have'];
  const theirs = `${subject} for @${name}`;
  if (code === 'escalated') return `${theirs} ${has} been stuck for ${formatSpan(now - (stuckSince ?? since))}`;
  if (code === 'delayed') return `${theirs} ${is} delayed`;
  if (state === 'working') return `@${name} ${code === 'stalled' ? 'may have stalled' : 'has paused'}`;
  return state === 'held'
    ? `${theirs} ${is} held`
    : `${theirs} ${state === 'failed' || state === 'expired' ? `${has} ` : `${is} `}${state}`;
}

function words(tx: Transaction, notice: Notice, delivery: Delivery): string {
  const view = deliveryView(tx, delivery, null);
  const { cause, fix } = explain(view, utcClock(tx.now));
  const opening = lead(notice, view.to, tx.now);
  if (notice.code === 'denied') {
    return `@${view.to} asked for approval, and ${view.circumstances.owner} did not decide in ${formatSpan(tx.timers.approval)}. The request is denied, and the turn goes on.`;
  }
  if (notice.code === 'delayed') {
    return `${opening}: it looks free, but has not taken it up. \`wilco why ${shortId(delivery.id)}\` shows what happens next.`;
  }
  return `${opening}: ${cause.replace(/\.$/, '')}.${fix ? ` To mend it, ${fix}.` : ''}`;
}

export function postNotice(tx: Transaction, notice: Notice): void {
  const [first] = notice.deliveries;
  const owner = tx.directory.agent(first.to)?.owner;
  const told = new Set(notice.deliveries.flatMap((delivery) => tells(notice.code, delivery, owner)));
  const tags = [
    ...[...told].map((pubkey) => ['p', pubkey]),
    ...notice.deliveries.slice(0, MOST_NAMED).map(({ id }) => ['delivery', id]),
  ];
  postInThread(tx, first, { code: notice.code, text: words(tx, notice, first), tags });
}
