// Notices: what the relay says in a thread.
import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { type Notice, tells } from '../../../ledger/notices.ts';
import { type Clock, explain, shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { threadTags } from '../../../protocol/message-tags.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';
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

/** What has happened, and the sentence that says what to do about it. */
function noticeText(tx: Transaction, notice: Notice, delivery: Delivery): { problem: string; fix: string | null } {
  const view = deliveryView(tx, delivery, null);
  const { to, circumstances } = view;
  const opening = lead(notice, to, tx.now);
  if (notice.code === 'denied') {
    const waited = formatSpan(tx.timers.approval);
    const problem = `@${to} asked for approval, and ${circumstances.owner} did not decide in ${waited}. The request is denied, and the turn continues.`;
    return { problem, fix: null };
  }
  if (notice.code === 'delayed') {
    const fix = `Run \`wilco why ${shortId(delivery.id)}\` to see what happens next.`;
    return { problem: `${opening}: ${to} looks free, but has not started.`, fix };
  }
  const { cause, fix } = explain(view, utcClock(tx.now));
  return { problem: `${opening}: ${cause.replace(/\.$/, '')}.`, fix };
}

function postNotice(tx: Transaction, notice: Notice): void {
  const [first] = notice.deliveries;
  const owner = tx.directory.agent(first.to)?.owner;
  const { problem, fix } = noticeText(tx, notice, first);
  const told = new Set(notice.deliveries.flatMap((delivery) => tells(notice.code, delivery, owner)));
  const tags = [
    ...[...told].map((pubkey) => ['p', pubkey]),
    ...notice.deliveries.slice(0, MOST_NAMED).map(({ id }) => ['delivery', id]),
    ...(fix ? [['fix', fix]] : []),
  ];
  postInThread(tx, first, { code: notice.code, text: fix ? `${problem} ${fix}` : problem, tags });
}

export const postNotices: LedgerListener = (tx, { notices }) => {
  for (const notice of notices) postNotice(tx, notice);
};
