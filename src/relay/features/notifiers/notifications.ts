// Works out which changes to deliveries cause a notification, and for whom.

import { type Delivery, waitingApprovals } from '../../../ledger/delivery.ts';
import { type DeliveryChange, whomToNotify } from '../../../ledger/notices.ts';
import { isRunning } from '../../../ledger/stuck.ts';
import { answerersOf } from '../../../policy/questions.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { goodOutcomes, isBad, type State } from '../../../protocol/delivery.ts';
import { explain, shortId, wantsToConnect } from '../../../protocol/explain.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { Notification } from '../../../store/notifier-records.ts';
import type { LedgerListener, Transaction } from '../../core/transaction.ts';
import { describeLongTurn, utcClock } from '../deliveries/notices.ts';
import { deliveryView } from '../deliveries/views.ts';
import { enqueueNotification, notifiersOf } from './queue.ts';

type Audience = { type: 'escalation' | 'approval' | 'question' | 'outcome' | 'finished'; people: string[] };

/** A chain counts as long if its person may have looked away: it ran as long as stuck work takes to escalate. */
const endsLongChain = (
  { now, timers }: Transaction,
  { state, cause, from, chain, recipientType, createdAt }: Delivery,
): boolean =>
  (goodOutcomes as readonly State[]).includes(state) &&
  cause === null &&
  from === chain.origin &&
  recipientType !== 'person' &&
  now - createdAt >= timers.escalate;

function audienceOf(tx: Transaction, { delivery, notice }: DeliveryChange): Audience | null {
  const { state, reason, to, chain, purpose } = delivery;
  const owner = tx.directory.agent(to)?.owner;
  if (notice === 'escalated') return { type: 'escalation', people: whomToNotify(notice, delivery, owner) };
  if (notice === 'approval' && owner) return { type: 'approval', people: [owner] };
  if (notice === 'question') return { type: 'question', people: answerersOf(tx.directory, delivery) };
  if (purpose === 'ask' && endsLongChain(tx, delivery)) return { type: 'finished', people: [chain.origin] };
  // Of a cascade of cancellations, only the first is reported.
  if (notice === null || !isBad(state) || reason === 'cause_cancelled') return null;
  const people = whomToNotify(notice, delivery, owner).filter((pubkey) => state !== 'cancelled' || pubkey !== tx.actor);
  return { type: 'outcome', people };
}

/** Uses the wording of a notice, which never includes a runtime's output. */
function describeCause(tx: Transaction, type: Audience['type'], delivery: Delivery, mayRead: boolean): string {
  if (type === 'approval') {
    const isNetwork = waitingApprovals(delivery)[0]?.details?.kind === 'network';
    return `${isNetwork ? `It ${wantsToConnect(null)}. ` : ''}Run \`wilco approvals\`.`;
  }
  if (type === 'question') return 'Run `wilco questions`.';
  if (type === 'finished') return `It took ${formatSpan(tx.now - delivery.createdAt)}.`;
  const view = deliveryView(tx, delivery, null);
  if (isRunning(delivery)) {
    const { problem, fix } = describeLongTurn(tx, delivery);
    return `${view.to} ${problem}. ${fix}`;
  }
  // An owner learns that their agent is stuck even in a channel that they cannot read, but not which channel.
  if (!mayRead && delivery.reason === 'not_member') return `${view.to} is not a member of the channel.`;
  const { cause, fix } = explain(view, utcClock(tx.now));
  const nextStep = fix ?? `See \`wilco why ${shortId(delivery.id)}\`.`;
  return `${type === 'outcome' ? `${delivery.state}: ` : ''}${cause.replace(/\.$/, '')}. ${nextStep}`;
}

function createNotification(
  tx: Transaction,
  type: Audience['type'],
  delivery: Delivery,
  mayRead: boolean,
): Notification {
  const { id, to, state, reason, message, answer, since, escalatedAt, automatic } = delivery;
  const host = reason === 'offline' ? tx.directory.agent(to)?.hosts[0] : undefined;
  const startedAt = { escalation: escalatedAt, approval: since, question: since, outcome: null, finished: null }[type];
  return {
    type,
    topic: [host ?? to, state, reason, ...(automatic ? [automatic.type] : [])].join(),
    ...(automatic && { automatic: automatic.type }),
    subject: `@${tx.directory.displayNameOf(to)}`,
    cause: describeCause(tx, type, delivery, mayRead),
    message: mayRead ? (answer ?? message) : null,
    about: startedAt === null ? null : { delivery: id, since: startedAt },
  };
}

function queueFor(tx: Transaction, change: DeliveryChange): void {
  const audience = audienceOf(tx, change);
  if (!audience) return;
  const { delivery } = change;
  for (const person of audience.people.filter((pubkey) => notifiersOf(tx, pubkey).length > 0)) {
    const mayRead = mayReadChannel(tx.directory, person, delivery.channel);
    if (mayRead || tx.directory.agent(delivery.to)?.owner === person)
      enqueueNotification(
        tx,
        person,
        `${delivery.id}:${delivery.revision}`,
        createNotification(tx, audience.type, delivery, mayRead),
      );
  }
}

/** Queues a notification for each person who should know of a change, in the transaction that makes the change. */
export const queueNotifications: LedgerListener = (tx, { changes }) => {
  for (const change of changes) queueFor(tx, change);
};
