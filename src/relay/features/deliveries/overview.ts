// The operations that return many deliveries at once: those of a page of messages, or of a chain.

import type { Delivery } from '../../../ledger/delivery.ts';
import { isCoveredByNotice } from '../../../ledger/notices.ts';
import { needsOwner, presenceOf } from '../../../ledger/presence.ts';
import { mayRead } from '../../../policy/read.ts';
import { isBad, isOpen } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { tagValue, tagValues } from '../../../protocol/event.ts';
import type { NoticeStatus } from '../../../protocol/operations/deliveries.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { recipientThreadKey } from '../../../store/records.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { loadQuotes } from '../../core/quotes.ts';
import type { Transaction } from '../../core/transaction.ts';
import { loadStepSummaries } from '../steps/operations.ts';
import { steerableView } from './steering.ts';
import { deliveriesOf, maySeeDelivery } from './views.ts';

const MAX_CHAIN_ASKS = 500;

/** Whether a crash or login alert still applies. Such a notice is in the owner's DM and names no delivery. */
const alertStillApplies = ({ directory, data }: Transaction, { channel }: LogEntry, code: string): boolean =>
  channel !== null &&
  Object.keys(directory.channel(channel)?.members ?? {})
    .flatMap((pubkey) => directory.agent(pubkey) ?? [])
    .some((agent) => presenceOf(agent, liveLeases(data)).hold === code);

function noticeStatus(tx: Transaction, entry: LogEntry, code: string): NoticeStatus {
  const { deliveries } = tx.data;
  const { id } = entry.event;
  const ids = tagValues(entry.event, 'delivery');
  if (ids.length === 0) return { id, deliveries: [], holds: !needsOwner(code) || alertStillApplies(tx, entry, code) };

  const named = ids.flatMap((it) => deliveries.get(it) ?? []);
  if (code === 'denied') return { id, deliveries: ids, holds: named.some(({ state }) => isOpen(state)) };
  // If a cause went away and came back, it has a newer notice. A cause that lasts also covers later asks in the thread.
  const isStillCovered = (it: Delivery): boolean =>
    isCoveredByNotice(code, it) && (code === 'escalated' ? (it.escalatedAt ?? 0) : it.since) <= entry.storedAt;
  const isCoveredByEarlierAsk = (it: Delivery): boolean =>
    deliveries
      .where('open_at', recipientThreadKey(it.to, it))
      .some((other) => isCoveredByNotice(code, other) && other.since < it.since);
  return { id, deliveries: ids, holds: named.some((it) => isStillCovered(it) || isCoveredByEarlierAsk(it)) };
}

/** A chain's asks in depth-first order. Each is paired with its nearest ancestor that the viewer may see. */
function flattenChain(
  tx: Transaction,
  viewer: string,
  delivery: Delivery,
  parent: string | null,
): Array<[Delivery, string | null]> {
  const isShown = delivery.purpose === 'ask' && maySeeDelivery(tx, viewer, delivery);
  const descendants = tx.ledger.store
    .causedBy(delivery.id)
    .flatMap((it) => flattenChain(tx, viewer, it, isShown ? delivery.id : parent));
  return delivery.purpose === 'ask' ? [[delivery, parent], ...descendants] : descendants;
}

/** A chain can have several roots: an ask that was handed over gets a second delivery with no cause. */
function rootsOf(tx: Transaction, { chain }: Delivery): Delivery[] {
  const first = tx.data.deliveries.get(chain.id);
  return first ? deliveriesOf(tx, first.message).filter((it) => it.chain.id === chain.id) : [];
}

/** A pull request's feedback is listed while it is open or has failed, since a person may have to steer it. */
const isListed = ({ purpose, automatic, state }: Delivery): boolean =>
  purpose === 'ask' || (automatic?.type === 'feedback' && (isOpen(state) || isBad(state)));

export const overviewHandlers: OperationHandlers<'deliveries.list' | 'deliveries.chain'> = {
  async 'deliveries.list'(call, { messages }) {
    const { node, caller } = call;
    const status = await node.store.read(caller, { type: 'readAcrossChannels' }, (tx) => {
      const ids = [...new Set(messages)];
      const asks = ids.flatMap((id) => deliveriesOf(tx, id)).filter(isListed);
      const notices = ids.flatMap((id) => {
        const entry = tx.data.events.get(id);
        const code = entry?.event.pubkey === tx.relay ? tagValue(entry.event, 'notice') : undefined;
        return entry && code && mayRead(tx.directory, caller, entry) ? [noticeStatus(tx, entry, code)] : [];
      });
      const deliveries = asks
        .filter((ask) => maySeeDelivery(tx, caller, ask))
        .map((ask) => steerableView(tx, ask, caller));
      return { deliveries, notices, head: tx.data.head };
    });
    return { ...status, steps: await loadStepSummaries(call, status.deliveries) };
  },

  async 'deliveries.chain'(call, { delivery }) {
    const { node, caller } = call;
    const { asks, hidden } = await node.store.read(caller, { type: 'readAcrossChannels' }, (tx) => {
      const named = tx.data.deliveries.get(delivery);
      if (!named || !maySeeDelivery(tx, caller, named))
        throw new WilcoError('not_found', `No delivery has the id ${delivery}. Run \`wilco sent\` to see ids.`);
      const all = rootsOf(tx, named).flatMap((root) => flattenChain(tx, caller, root, null));
      const shown = all.filter(([ask]) => maySeeDelivery(tx, caller, ask)).slice(0, MAX_CHAIN_ASKS);
      return {
        asks: shown.map(([ask, parent]) => ({ ...steerableView(tx, ask, caller), parent })),
        hidden: all.length - shown.length,
      };
    });
    return { asks: asks.map(await loadQuotes(call, asks)), hidden };
  },
};
