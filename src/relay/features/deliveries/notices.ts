// Notices: the messages that the relay posts in a thread about its deliveries.
import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { type Notice, whomToNotify } from '../../../ledger/notices.ts';
import { isRunning, totalWait } from '../../../ledger/stuck.ts';
import { AUTOMATIC_WORDS } from '../../../protocol/automatic-text.ts';
import { type Clock, explain, shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { threadTags } from '../../../protocol/message-tags.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';
import { deliveryView } from './views.ts';

const MAX_DELIVERY_TAGS = 100;

/** A notice has many readers, so its times are in UTC. */
export const utcClock = (now: number): Clock => ({
  now,
  format(at) {
    const [day, time = ''] = new Date(at).toISOString().split('T');
    return `${time.slice(0, 5)} UTC${day === new Date(now).toISOString().slice(0, 10) ? '' : ` on ${day}`}`;
  },
});

export function postThreadNotice(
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

/** For a turn that has escalated although it shows progress. */
export function describeLongTurn({ timers }: Transaction, { id }: Delivery): { problem: string; fix: string } {
  return {
    problem: `has been working for over ${formatSpan(timers.toolTimeout)} in one turn`,
    fix: `Let it continue, or run \`wilco cancel ${shortId(id)}\`.`,
  };
}

function formatOpening({ code, deliveries }: Notice, name: string, { now, timers }: Transaction): string {
  const [{ state, purpose, followUp, automatic, stuckSince }] = deliveries;
  const singular = purpose === 'result' ? 'The result' : 'The message';
  const [subject, is, has] =
    deliveries.length === 1 ? [singular, 'is', 'has'] : [`${deliveries.length} messages`, 'are', 'have'];
  const isFollowUp = followUp !== undefined && deliveries.length === 1;
  const followUpSubject = automatic
    ? AUTOMATIC_WORDS[automatic.type].of(`@${name}`)
    : `The report on @${name}'s background work`;
  const subjectFor = isFollowUp ? followUpSubject : `${subject} for @${name}`;
  const stuckMs = now - (stuckSince ?? now);
  if (code === 'escalated')
    return `${subjectFor} ${has} been stuck for ${formatSpan(stuckMs >= timers.escalate ? stuckMs : totalWait(deliveries[0], now))}`;
  if (code === 'delayed') return `${subjectFor} ${is} delayed`;
  if (code === 'stalled' && automatic) return `${followUpSubject} may have stalled`;
  if (state === 'working') return `@${name} ${code === 'stalled' ? 'may have stalled' : 'has paused'}`;
  return state === 'held'
    ? `${subjectFor} ${is} held`
    : `${subjectFor} ${state === 'failed' || state === 'expired' ? `${has} ` : `${is} `}${state}`;
}

/** What happened, and a sentence that says what to do about it. */
function formatNotice(tx: Transaction, notice: Notice, delivery: Delivery): { problem: string; fix: string | null } {
  const view = deliveryView(tx, delivery, null);
  const { to, circumstances } = view;
  const opening = formatOpening(notice, to, tx);
  if (notice.code === 'escalated' && isRunning(delivery)) {
    const { problem, fix } = describeLongTurn(tx, delivery);
    return { problem: `@${to} ${problem}.`, fix };
  }
  if (notice.code === 'denied') {
    const waited = formatSpan(tx.timers.approval);
    const problem = `@${to} asked for approval, and ${circumstances.owner} did not decide in ${waited}. The request is denied, and the turn continues.`;
    return { problem, fix: null };
  }
  if (notice.code === 'unanswered') {
    const problem = `@${to} asked a question, and nobody answered in ${formatSpan(tx.timers.approval)}. The question is skipped, and the turn continues.`;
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
  const { problem, fix } = formatNotice(tx, notice, first);
  const notified = new Set(notice.deliveries.flatMap((delivery) => whomToNotify(notice.code, delivery, owner)));
  const tags = [
    ...[...notified].map((pubkey) => ['p', pubkey]),
    ...notice.deliveries.slice(0, MAX_DELIVERY_TAGS).map(({ id }) => ['delivery', id]),
    ...(fix ? [['fix', fix]] : []),
  ];
  postThreadNotice(tx, first, { code: notice.code, text: fix ? `${problem} ${fix}` : problem, tags });
}

export const postNotices: LedgerListener = (tx, { notices }) => {
  for (const notice of notices) postNotice(tx, notice);
};
