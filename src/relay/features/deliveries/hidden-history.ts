// `why` for an owner whose agent asked for approval in a channel that the owner cannot read.
import type { Delivery } from '../../../ledger/delivery.ts';
import type { TracedDelivery } from '../../../protocol/delivery-history.ts';
import type { Call } from '../../core/operation.ts';
import { loadTraces } from './traces.ts';
import { deliveryView, maySeeDelivery } from './views.ts';

/** By the start of its id or, while it is open, of its message's. It has none of the channel's text, nor its name. */
export async function findHiddenHistory(call: Call, typed: string): Promise<TracedDelivery | undefined> {
  const { node, caller } = call;
  const prefix = typed.toLowerCase();
  const byId = await node.store.query(caller, { type: 'readOwn' }).deliveries.withIdLike(prefix);
  const [view, ...others] = await node.store.read(caller, { type: 'readOwn' }, (tx) => {
    const agents = tx.directory.agentsOf(caller).map(({ pubkey }) => pubkey);
    const found: Delivery[] = [
      ...byId.flatMap(({ id }) => tx.data.deliveries.get(id) ?? []),
      ...agents.flatMap((agent) => tx.ledger.store.openTo(agent)).filter(({ message }) => message.startsWith(prefix)),
    ];
    return found
      .filter((delivery) => tx.directory.agent(delivery.to)?.owner === caller && !maySeeDelivery(tx, caller, delivery))
      .map((delivery) => deliveryView(tx, delivery, caller));
  });
  if (!view || others.length > 0) return undefined;
  const trace = (await loadTraces(call, view.message))(view);
  if (!trace.some(({ reason }) => reason === 'approval')) return undefined;
  const circumstances = { ...view.circumstances, channelName: 'private', waitsFor: [], stuckOn: null };
  return { ...view, circumstances, answer: null, trace, caused: [], unreadResults: [], kept: null };
}
