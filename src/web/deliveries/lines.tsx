import type { ReactNode } from 'react';
import type { Steerable } from '../../protocol/operations/deliveries.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { DeliveryLine } from './line.tsx';
import { useStanding } from './standings.ts';

/** A message that has simply reached a person needs no line, and neither does one that waits for its reader. */
const isWorthALine = ({ awaited, state, may }: Steerable): boolean =>
  (awaited || state === 'held') && !may.includes('ack');

/** Under every stored message but a notice, in channels and threads. It is mounted only while it is near the screen. */
export function DeliveryLines({ message }: { message: Pick<MessageView, 'id'> }): ReactNode {
  const asks = useStanding(message.id)?.asks ?? [];
  return asks.filter(isWorthALine).map((ask) => <DeliveryLine key={ask.id} delivery={ask} />);
}
