// Which changes of deliveries are news, and for whom.
import type { Delivery } from '../../../ledger/delivery.ts';
import { type Change, tells } from '../../../ledger/notices.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { goodOutcomes, isBad, type State } from '../../../protocol/delivery.ts';
import { explain, shortId } from '../../../protocol/explain.ts';
import { formatSpan } from '../../../protocol/time.ts';
import type { News } from '../../../store/notifier-records.ts';
import type { Desk } from '../../core/transaction.ts';
import { utcClock } from '../deliveries/notices.ts';
import { deliveryView } from '../deliveries/views.ts';
import { enqueue, notifiersOf } from './queue.ts';

type Audience = { type: 'escalation' | 'approval' | 'outcome' | 'finished'; people: string[] };

/** A chain is long if its person has had time to look away: as long as it takes stuck work to escalate. */
const endsLongChain = ({ now, timers }: Desk, { state, cause, from, chain, taker, createdAt }: Delivery): boolean =>
  (goodOutcomes as readonly State[]).includes(state) &&
  cause === null &&
  from === chain.origin &&
  taker !== 'person' &&
  now - createdAt >= timers.escalate;

function audienceOf(desk: Desk, { delivery, notice }: Change): Audience | null {
  const { state, reason, to, chain, purpose } = delivery;
  const owner = desk.directory.agent(to)?.owner;
  if (notice === 'escalated') return { type: 'escalation', people: tells(notice, delivery, owner) };
  if (notice === 'approval' && owner) return { type: 'approval', people: [owner] };
  if (purpose === 'ask' && endsLongChain(desk, delivery)) return { type: 'finished', people: [chain.origin] };
  // The cancel that set off others is the news.
  if (notice === null || !isBad(state) || reason === 'cause_cancelled') return null;
  const people = tells(notice, delivery, owner).filter((pubkey) => state !== 'cancelled' || pubkey !== desk.actor);
  return { type: 'outcome', people };
}

/** In the words of a notice, which hold nothing that a runtime said. */
function causeOf(desk: Desk, type: Audience['type'], delivery: Delivery, mayRead: boolean): string {
  if (type === 'approval') return 'Run `wilco approvals`.';
  if (type === 'finished') return `It took ${formatSpan(desk.now - delivery.createdAt)}.`;
  const view = deliveryView(desk, delivery, null);
  // An agent's owner hears that it is stuck even where they cannot read, but not where that is.
  if (!mayRead && delivery.reason === 'not_member') return 'it is not a member of the channel.';
  const { cause, mend } = explain(view, utcClock(desk.now));
  const advice = mend ? `To mend it, ${mend}.` : `See \`wilco why ${shortId(delivery.id)}\`.`;
  return `${type === 'outcome' ? `${delivery.state}: ` : ''}${cause.replace(/\.$/, '')}. ${advice}`;
}

function newsOf(desk: Desk, type: Audience['type'], delivery: Delivery, mayRead: boolean): News {
  const { id, to, state, reason, message, answer, since, escalatedAt } = delivery;
  const host = reason === 'offline' ? desk.directory.agent(to)?.hosts[0] : undefined;
  const began = { escalation: escalatedAt, approval: since, outcome: null, finished: null }[type];
  return {
    type,
    topic: [host ?? to, state, reason].join(),
    subject: `@${desk.directory.nameOf(to)}`,
    cause: causeOf(desk, type, delivery, mayRead),
    message: mayRead ? (answer ?? message) : null,
    about: began === null ? null : { delivery: id, since: began },
  };
}

/** Queues what a change means for those who are not looking, in the transaction that makes it. */
export function queueNews(desk: Desk, change: Change): void {
  const audience = audienceOf(desk, change);
  if (!audience) return;
  const { delivery } = change;
  for (const person of audience.people.filter((pubkey) => notifiersOf(desk, pubkey).length > 0)) {
    const mayRead = mayReadChannel(desk.directory, person, delivery.channel);
    if (mayRead || desk.directory.agent(delivery.to)?.owner === person)
      enqueue(desk, person, `${delivery.id}:${delivery.revision}`, newsOf(desk, audience.type, delivery, mayRead));
  }
}
