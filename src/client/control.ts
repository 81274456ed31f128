// Orders to agents and their hosts.
import { type Action, command, consent, decision } from '../protocol/control.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Template } from '../protocol/event.ts';
import type { Output } from '../protocol/operations/index.ts';
import type { ApprovalView } from '../protocol/shapes.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import type { Wilco } from './wilco.ts';

/** Longer than a host may take to install and start a runtime. A host that goes silent fails the command sooner. */
const PATIENCE = 15 * MINUTE;

async function carryOut(wilco: Wilco, template: Template): Promise<string | null> {
  const { id } = await wilco.publish(template);
  const deadline = performance.now() + PATIENCE;
  for (let pause = 20; performance.now() < deadline; pause = Math.min(2 * pause, SECOND / 2)) {
    const { state, error, result } = await wilco.call('commands.get', { id });
    if (state === 'done') return result;
    if (state === 'failed') throw new WilcoError('error', error ?? 'The host could not do it.');
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  throw new WilcoError('network_error', 'The host has not done it yet. See `wilco agents status`.');
}

/** Sends a signed command for an agent or a host, and resolves with the host's reply once it is done. */
export const order = (wilco: Wilco, target: string, action: Action, content?: string): Promise<string | null> =>
  carryOut(wilco, command(target, action, content));

/** Takes a request as it was shown to the owner, which is then what they sign for, or its id. */
export async function decide(
  wilco: Wilco,
  shown: ApprovalView | string,
  action: 'approve' | 'deny',
  always = false,
): Promise<ApprovalView> {
  const request = typeof shown === 'string' ? await wilco.call('approvals.get', { id: shown }) : shown;
  const { pubkey } = await wilco.call('agents.get', { name: request.agent });
  await carryOut(wilco, decision(pubkey, action, request, always));
  return request;
}

const isHeldByRuntime = ({ state, reason }: DeliveryView): boolean =>
  state === 'held' && ['crashed', 'login', 'quota'].includes(reason ?? '');

/**
 * Reopens a bad outcome, or hands the ask to another agent. From an agent's owner it does two things more, since only
 * their signature can: it runs a declined ask once, and has a runtime that is held try again now.
 */
export async function retry(wilco: Wilco, id: string, to?: string): Promise<Output<'retry'>> {
  if (to !== undefined) return wilco.call('retry', { id, to });
  const [{ me }, { deliveries }] = await Promise.all([wilco.call('me', {}), wilco.call('deliveries', { id })]);
  const keyOf = async (delivery: DeliveryView): Promise<string> =>
    (await wilco.call('agents.get', { name: delivery.to })).pubkey;
  const own = deliveries.filter(({ circumstances }) => circumstances.owner === me.name);

  for (const held of own.filter(isHeldByRuntime)) await order(wilco, await keyOf(held), 'start');
  const declined = own.filter(({ state, reason }) => state === 'declined' && reason === 'not_allowed');
  const consents = await Promise.all(
    declined.map(async (ask) =>
      wilco.sign(consent(await keyOf(ask), ask.id, (await wilco.call('messages.get', { id: ask.message })).text)),
    ),
  );
  // What the host has just taken up may be answered already, which leaves nothing to retry.
  const allStarted = deliveries.length > 0 && own.filter(isHeldByRuntime).length === deliveries.length;
  return allStarted ? wilco.call('deliveries', { id }) : wilco.call('retry', { id, consents });
}
