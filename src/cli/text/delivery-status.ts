// The status of deliveries, in one or two lines each.
import { automaticSuffix } from '../../protocol/automatic-text.ts';
import { type DeliveryView, isBad, isOpen, waitsForPerson } from '../../protocol/delivery.ts';
import { type Clock, explain, shortId } from '../../protocol/explain.ts';
import { formatElapsed, formatSpan, SECOND } from '../../protocol/time.ts';
import { paint, type Style } from '../output.ts';
import { indent } from './layout.ts';

function styleOf({ state, reason }: DeliveryView): Style {
  if (isBad(state)) return 'red';
  if (!isOpen(state)) return 'green';
  const needsAttention = state === 'held' ? reason !== 'delegated' : reason === 'stalled' || waitsForPerson(reason);
  return needsAttention ? 'yellow' : 'cyan';
}

/** "held for 4 min: its host went silent…", "answered in 12 s". */
export function formatDeliveryStatus(delivery: DeliveryView, clock: Clock): string {
  const { state, reason, since, createdAt, automatic } = delivery;
  const label = paint(styleOf(delivery), state);
  const { cause } = explain(delivery, clock);
  if (automatic && !isOpen(state) && !isBad(state))
    return `${paint('green', 'done')} in ${formatElapsed(since - createdAt)}${state === 'answered' ? `: ${cause}` : ''}`;
  if (state === 'answered') return `${label} in ${formatElapsed(since - createdAt)}`;
  // The age of a state that has only just begun is not worth showing.
  if (clock.now - since < 2 * SECOND) return state === 'working' && reason === null ? label : `${label}: ${cause}`;
  const age = formatSpan(clock.now - since);
  return `${label} ${isOpen(state) ? `for ${age}` : `${age} ago`}: ${cause}`;
}

export const deliveryHeadline = (delivery: DeliveryView, clock: Clock): string =>
  `${paint('bold', `@${delivery.to}`)}${automaticSuffix(delivery.automatic)}  ${formatDeliveryStatus(delivery, clock)}`;

export function fixLines(delivery: DeliveryView, clock: Clock): string[] {
  const { fix } = explain(delivery, clock);
  return fix ? [fix] : [];
}

export const deliveryStatusLines = (deliveries: DeliveryView[], clock: Clock): string[] =>
  deliveries.flatMap((delivery) => [deliveryHeadline(delivery, clock), ...indent(fixLines(delivery, clock))]);

/** One line for each delivery, starting with its id, for lists that cover several messages. */
export const deliveryListLines = (deliveries: DeliveryView[], clock: Clock): string[] =>
  deliveries.map((delivery) => `${paint('dim', shortId(delivery.id))}  ${deliveryHeadline(delivery, clock)}`);
