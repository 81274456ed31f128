// The tools that inspect, retry, cancel and close deliveries.
import { z } from 'zod';
import { retry as retryDelivery } from '../client/control.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { type Clock, explainNext } from '../protocol/explain.ts';
import { limits } from '../protocol/limits.ts';
import type { Output } from '../protocol/operations/index.ts';
import { deliveryLines, formatDelivery, utcClock } from './format.ts';
import { asReadOnly, defineTool, deliveryIdSchema, getCurrentTurn, nonEmptyString } from './tool.ts';

const ack = defineTool(
  'Close a delivery to you without answering, such as a thank-you. ' +
    'If a hosted agent acks its current request, its final message is not posted.',
  { id: deliveryIdSchema.optional().describe('Default: the current request.') },
  async ({ id }, actor) => {
    const { deliveries } = await actor.wilco.call('ack', { id: id ?? (await getCurrentTurn(actor, 'id')).delivery });
    return deliveryLines(actor.wilco, deliveries);
  },
);

const retry = defineTool(
  'Retry an ask of yours that failed, expired or was cancelled, or send an ask to another agent instead. Then end your turn.',
  { id: deliveryIdSchema, to: nonEmptyString.optional().describe('The agent to send it to instead.') },
  async ({ id, to }, { wilco }) => deliveryLines(wilco, (await retryDelivery(wilco, id, { to })).deliveries),
);

const cancel = defineTool(
  'Cancel an ask of yours, and all the work that it started.',
  { id: deliveryIdSchema },
  async (input, { wilco }) => deliveryLines(wilco, (await wilco.call('cancel', input)).deliveries),
);

function historyLines(delivery: Output<'why'>['deliveries'][number], clock: Clock): string[] {
  const steps = delivery.trace.map(({ state, reason }) => (reason ? `${state} (${reason})` : state));
  const next = explainNext(delivery, clock);
  return [
    formatDelivery(delivery, clock),
    `  So far: ${steps.join(', ')}.`,
    ...delivery.caused.map((ask) => `  It asked: ${formatDelivery(ask, clock)}`),
    ...(next ? [`  Next: ${next}.`] : []),
  ];
}

const why = defineTool(
  'Show the status of each recipient of a message, the reason for it, and what happens next.',
  { id: deliveryIdSchema },
  async (input, { wilco }) => {
    const { deliveries } = await wilco.call('why', input);
    return deliveries.length > 0
      ? deliveries.flatMap((it) => historyLines(it, utcClock(wilco)))
      : deliveryLines(wilco, []);
  },
);

/** Every answer to a person is a delivery too. Nothing waits on those, and listing them would bury the asks. */
const isInformational = ({ circumstances, state, next }: DeliveryView): boolean =>
  circumstances.type === 'person' && (state === 'acked' || (state === 'queued' && next === null));

const sent = defineTool(
  'List what you have asked of others, open asks first.',
  { limit: z.int().min(1).max(100).default(20) },
  async (input, { wilco }) => {
    const { deliveries } = await wilco.call('sent', { limit: limits.eventsPerFilter });
    const asks = deliveries.filter((delivery) => !isInformational(delivery)).slice(0, input.limit);
    return asks.length > 0 ? deliveryLines(wilco, asks) : ['You have not asked anyone.'];
  },
);

export const deliveryTools = { ack, retry, cancel, why: asReadOnly(why), sent: asReadOnly(sent) };
