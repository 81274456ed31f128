// How deliveries stand, in a line or two each.
import { type DeliveryView, isBad, isOpen } from '../../protocol/delivery.ts';
import { type Clock, explain, shortId } from '../../protocol/explain.ts';
import { formatElapsed, formatSpan, SECOND } from '../../protocol/time.ts';
import { paint, type Style } from '../output.ts';
import { indent } from './layout.ts';

function styleOf({ state, reason }: DeliveryView): Style {
  if (isBad(state)) return 'red';
  if (!isOpen(state)) return 'green';
  const needsSomeone = state === 'held' ? reason !== 'delegated' : reason === 'stalled' || reason === 'approval';
  return needsSomeone ? 'yellow' : 'cyan';
}

/** "held for 4 min: its host went silent…", "answered in 12 s". */
export function standing(delivery: DeliveryView, clock: Clock): string {
  const { state, reason, since, createdAt } = delivery;
  const word = paint(styleOf(delivery), state);
  const { cause } = explain(delivery, clock);
  if (state === 'answered') return `${word} in ${formatElapsed(since - createdAt)}`;
  // A state that is only moments old is simply the present.
  if (clock.now - since < 2 * SECOND) return state === 'working' && reason === null ? word : `${word}: ${cause}`;
  const age = formatSpan(clock.now - since);
  return `${word} ${isOpen(state) ? `for ${age}` : `${age} ago`}: ${cause}`;
}

export const headline = (delivery: DeliveryView, clock: Clock): string =>
  `${paint('bold', `@${delivery.to}`)}  ${standing(delivery, clock)}`;

export function mendSentence(delivery: DeliveryView, clock: Clock): string[] {
  const { fix } = explain(delivery, clock);
  return fix ? [fix] : [];
}

export const standings = (deliveries: DeliveryView[], clock: Clock): string[] =>
  deliveries.flatMap((delivery) => [headline(delivery, clock), ...indent(mendSentence(delivery, clock))]);

/** The same, each led by its id, for lists that span messages. */
export const listed = (deliveries: DeliveryView[], clock: Clock): string[] =>
  deliveries.map((delivery) => `${paint('dim', shortId(delivery.id))}  ${headline(delivery, clock)}`);
