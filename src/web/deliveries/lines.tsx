import type { ReactNode } from 'react';
import type { SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { Steps } from '../steps/steps.tsx';
import { DeliveryLine } from './line.tsx';
import { useMessageStatus } from './message-status.ts';

/** No line is needed for a message that simply reached a person, or for one that is waiting for the user's own ack. */
const needsLine = ({ awaited, automatic, state, may }: SteerableDelivery): boolean =>
  (awaited || automatic !== undefined || state === 'held') && !may.includes('ack');

/** Shown under every stored message except notices, in channels and threads. Mounted only while near the screen. */
export function DeliveryLines({ message }: { message: Pick<MessageView, 'id'> & { text?: string } }): ReactNode {
  const { asks = [], steps = [] } = useMessageStatus(message.id) ?? {};
  return asks.filter(needsLine).map((ask) => {
    const summary = steps.find(({ delivery }) => delivery === ask.id);
    return (
      <DeliveryLine key={ask.id} delivery={ask} shownText={message.text}>
        {summary && <Steps ask={ask} summary={summary} />}
      </DeliveryLine>
    );
  });
}
