// The tools that look at deliveries and steer them.
import { z } from 'zod';
import { retry as retryDelivery } from '../client/control.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { type Clock, explainNext } from '../protocol/explain.ts';
import { limits } from '../protocol/limits.ts';
import type { Output } from '../protocol/operations/index.ts';
import { anId, reading, tool, turnOf, word } from './tool.ts';
import { clockOf, standing, standings } from './words.ts';

const ack = tool(
  'Close a delivery to you: seen, nothing to say. Use it for thanks and the like. ' +
    "If a hosted agent acks its turn's, its final message is not posted.",
  { id: anId.optional().describe('Default: the request at hand.') },
  async ({ id }, actor) => {
    const { deliveries } = await actor.wilco.call('ack', { id: id ?? (await turnOf(actor, 'id')).delivery });
    return standings(actor.wilco, deliveries);
  },
);

const retry = tool(
  'Reopen an ask of yours that failed, expired or was cancelled, or hand one to another agent. Then end your turn.',
  { id: anId, to: word.optional().describe('The agent to hand it to.') },
  async ({ id, to }, { wilco }) => standings(wilco, (await retryDelivery(wilco, id, to)).deliveries),
);

const cancel = tool(
  'Withdraw an ask of yours, and all the work that it caused.',
  { id: anId },
  async (input, { wilco }) => standings(wilco, (await wilco.call('cancel', input)).deliveries),
);

function story(delivery: Output<'why'>['deliveries'][number], clock: Clock): string[] {
  const steps = delivery.trace.map(({ state, reason }) => (reason ? `${state} (${reason})` : state));
  const next = explainNext(delivery, clock);
  return [
    standing(delivery, clock),
    `  So far: ${steps.join(', ')}.`,
    ...delivery.caused.map((ask) => `  It asked: ${standing(ask, clock)}`),
    ...(next ? [`  Next: ${next}.`] : []),
  ];
}

const why = tool(
  'How each recipient of a message stands, why, and what happens next.',
  { id: anId },
  async (input, { wilco }) => {
    const { deliveries } = await wilco.call('why', input);
    return deliveries.length > 0 ? deliveries.flatMap((it) => story(it, clockOf(wilco))) : standings(wilco, []);
  },
);

/** Every answer to a person is a delivery too, and they would bury the asks. Nothing waits on one. */
const isMerelyTold = ({ circumstances, state, next }: DeliveryView): boolean =>
  circumstances.type === 'person' && (state === 'acked' || (state === 'queued' && next === null));

const sent = tool(
  'What you have asked of others, open ones first.',
  { limit: z.int().min(1).max(100).default(20) },
  async (input, { wilco }) => {
    const { deliveries } = await wilco.call('sent', { limit: limits.eventsPerFilter });
    const asks = deliveries.filter((delivery) => !isMerelyTold(delivery)).slice(0, input.limit);
    return asks.length > 0 ? standings(wilco, asks) : ['You have asked nobody.'];
  },
);

export const following = { ack, retry, cancel, why: reading(why), sent: reading(sent) };
