// Rebuilds a damaged delivery from its columns, its receipts and its message, so that it can end like any other.
import { z } from 'zod';
import type { Delivery, Envelope } from '../../../ledger/delivery.ts';
import { DAMAGED } from '../../../ledger/inputs.ts';
import { createDelivery } from '../../../ledger/step.ts';
import { isOpen, type Reason, type Receipt } from '../../../protocol/delivery.ts';
import { receiptSchema } from '../../../protocol/delivery-schemas.ts';
import { jsonOf, tagValue } from '../../../protocol/event.ts';
import { envelopeShape } from '../../../store/damage/shapes.ts';
import { bodyText } from '../../../store/packing.ts';
import type { DeliveryRow } from '../../../store/schema.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

type TaggedReceipt = Receipt & Record<'recipient' | 'channel' | 'chain', string>;

/** Oldest first. */
export async function loadReceipts({ store }: RelayNode, { id, message }: DeliveryRow): Promise<TaggedReceipt[]> {
  return (await store.queryAsRelay().messages.receipts([message])).flatMap(({ event }) => {
    const receipt = jsonOf(receiptSchema).safeParse(event.content).data;
    const [recipient, channel, chain] = ['p', 'h', 'c'].map((name) => tagValue(event, name));
    return receipt?.id === id && recipient && channel && chain ? [{ ...receipt, recipient, channel, chain }] : [];
  });
}

/** The fields of the stored envelope that are still valid. */
function intactFields(body: string): Partial<Envelope> {
  const stored = jsonOf(z.record(z.string(), z.unknown())).safeParse(body).data ?? {};
  const valid = Object.entries(envelopeShape.shape).filter(([name, shape]) => shape.safeParse(stored[name]).success);
  return Object.fromEntries(valid.map(([name]) => [name, stored[name]]));
}

function rebuildEnvelope({ data, directory }: Transaction, row: DeliveryRow, receipt: TaggedReceipt): Envelope {
  const { id, seq, message, cause } = row;
  const [entry, work] = [data.events.get(message), cause === null ? undefined : data.deliveries.get(cause)];
  const [from, to] = [
    row.sender ?? directory.accountOf(entry?.event.pubkey ?? ''),
    directory.accountOf(receipt.recipient),
  ];
  const place = { channel: receipt.channel, thread: entry?.thread ?? message };
  const origin = directory.agent(from)?.owner ?? from;
  return {
    ...{ id, seq, message, cause, from, to, ...place },
    purpose: receipt.purpose,
    chain: work?.chain ?? { id: receipt.chain, origin, event: message, budget: receipt.chain },
    task: work?.task ?? place.thread,
    session: place,
    awaited: receipt.purpose === 'ask' && directory.identities.get(to)?.type === 'agent',
    ...{ about: null, within: null, corrects: false, handedOver: false },
    ...intactFields(bodyText('delivery', row)),
  };
}

/** One that was open fails, and one that had ended keeps its outcome. Returns null if it has no receipt. */
export function rebuildDelivery(
  tx: Transaction,
  row: DeliveryRow,
  receipts: TaggedReceipt[],
): 'failed' | 'rebuilt' | null {
  const { ledger, now, timers } = tx;
  const [first, last] = [receipts[0], receipts.at(-1)];
  if (!first || !last) return null;
  const envelope = rebuildEnvelope(tx, row, last);
  const recipient = { ...ledger.store.recipientStatus(envelope), behind: false };
  const { state, attempt, revision, answer } = last;
  const delivery: Delivery = {
    ...createDelivery(envelope, null, { now, timers, recipient }).delivery,
    ...{ state, attempt, revision, answer, createdAt: first.at, since: last.at },
    ...{ reason: last.reason as Reason | null, next: null, isRebuilt: true },
  };
  ledger.store.put(delivery);
  if (!isOpen(state)) return 'rebuilt';
  ledger.apply(row.id, DAMAGED);
  return 'failed';
}
