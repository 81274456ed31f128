// The operations that report the status of deliveries.

import { type Delivery, deliveryId } from '../../../ledger/delivery.ts';
import { isAckedByReading } from '../../../ledger/steering.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { type FoundId, findId } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { findHiddenHistory } from './hidden-history.ts';
import { loadTraces } from './traces.ts';
import { deliveriesOf, deliveryView, deliveryViews, maySeeDelivery } from './views.ts';

/** The delivery that an id names, or all deliveries of the message that it names. */
export const deliveriesForId = (tx: Transaction, { message, delivery }: FoundId): Delivery[] =>
  delivery === null ? deliveriesOf(tx, message) : [tx.data.deliveries.get(delivery) ?? []].flat();

/** Only an agent gets results. A person may have any number of unseen mentions, which must not be loaded. */
const unreadResultsOf = ({ ledger: { store } }: Transaction, caller: string, ask: Delivery): string[] =>
  (store.isAgent(caller) ? store.openTo(caller) : []).flatMap(({ id, about, state }) =>
    about?.ask === ask.id && state !== 'working' ? id : [],
  );

export const deliveryHandlers: OperationHandlers<'deliveries' | 'why' | 'sent' | 'seen'> = {
  async deliveries(call, { id }) {
    const found = await findId(call, id);
    return call.node.store.read(call.caller, { type: 'readAcrossChannels' }, (tx) => ({
      id: found.id,
      head: tx.data.head,
      deliveries: deliveryViews(tx, deliveriesForId(tx, found), call.caller),
    }));
  },

  async why(call, { id }) {
    const { node, caller } = call;
    const found = await findId(call, id).catch(async (error: unknown) => {
      const hidden = error instanceof WilcoError && error.code === 'not_found' && (await findHiddenHistory(call, id));
      if (hidden) return hidden;
      throw error;
    });
    if ('trace' in found) return { id: found.id, now: node.store.now(), deliveries: [found] };
    const views = await node.store.read(caller, { type: 'readAcrossChannels' }, (tx) =>
      deliveriesForId(tx, found)
        .filter((delivery) => maySeeDelivery(tx, caller, delivery))
        .map((delivery) => ({
          ...deliveryView(tx, delivery, caller),
          caused: deliveryViews(
            tx,
            tx.ledger.store.causedBy(delivery.id).filter(({ awaited }) => awaited),
            caller,
          ),
          unreadResults: unreadResultsOf(tx, caller, delivery),
          kept:
            tx.directory.agent(delivery.to)?.owner === caller
              ? (tx.data.keptAnswers.get(delivery.id)?.text ?? null)
              : null,
        })),
    );
    const traceOf = await loadTraces(call, found.message);
    return {
      id: found.id,
      now: node.store.now(),
      deliveries: views.map((view) => ({ ...view, trace: traceOf(view) })),
    };
  },

  async sent({ node, caller }, { limit }) {
    const { deliveries, ...counts } = await node.store
      .query(caller, { type: 'readOwn' })
      .deliveries.sentBy(caller, limit);
    return {
      deliveries: await node.store.read(caller, { type: 'readOwn' }, (tx) => deliveryViews(tx, deliveries, caller)),
      ...counts,
    };
  },

  async seen({ node, caller }, { messages }) {
    const findUnseen = (tx: Transaction): Delivery[] =>
      messages
        .flatMap((message) => tx.data.deliveries.get(deliveryId(message, caller)) ?? [])
        .filter((delivery) => delivery.state === 'queued' && isAckedByReading(delivery));
    // Most calls find nothing new, and need not wait for the writer.
    if ((await node.store.read(caller, { type: 'readOwn' }, findUnseen)).length === 0) return {};
    await node.store.write(caller, { type: 'markRead' }, (tx) => {
      for (const delivery of findUnseen(tx)) {
        tx.authorize(caller, { type: 'steer', verb: 'ack', delivery });
        tx.ledger.apply(delivery.id, { type: 'ack' });
      }
    });
    return {};
  },
};
