// Deals with the stored rows that reads have found damaged. Each is copied first, so that nothing is lost.
import type { DamageView } from '../../protocol/operations/health.ts';
import { type Damage, isUncached } from '../../store/damage/record-reader.ts';
import type { MessageFile } from '../../store/file-records.ts';
import { bodyText } from '../../store/packing.ts';
import type { DeliveryRow, RecordRow } from '../../store/schema.ts';
import { recordDamage } from '../core/damage.ts';
import type { RelayNode } from '../core/node.ts';
import type { Transaction } from '../core/transaction.ts';
import { loadReceipts, rebuildDelivery } from '../features/deliveries/rebuild.ts';

type Outcome = DamageView['outcome'];
/** Returns null if too little is left of the row. */
type Rebuild = (tx: Transaction) => Outcome | null;

async function planRebuild(node: RelayNode, { table }: Damage, row: RecordRow): Promise<Rebuild> {
  if (table === 'delivery') {
    const receipts = await loadReceipts(node, row as DeliveryRow);
    return (tx) => rebuildDelivery(tx, row as DeliveryRow, receipts);
  }
  if (table !== 'message_file') return () => null;
  // Without this row its file would be deleted. Only a message's file may be downloaded by the channel's readers.
  const { id, file, message, channel } = row as RecordRow & MessageFile;
  return ({ data }) => {
    data.messageFiles.put({ id, file, message, channel, ...(!data.events.get(message) && { isOfRevision: true }) });
    return 'rebuilt';
  };
}

function repairRecord(tx: Transaction, { table, key }: Damage, rebuild: Rebuild): Outcome {
  const rows = tx.data.records.find((it) => it.table.name === table)?.rows;
  if (!rows) return 'hidden';
  // The writer may still have the record as it was, or have replaced it since.
  const cached = rows.get(key);
  if (cached) {
    rows.put(cached);
    return 'restored';
  }
  const outcome = rebuild(tx);
  if (outcome) return outcome;
  rows.remove(key);
  if (table === 'lease') for (const { pubkey } of tx.directory.agents()) tx.ledger.markForReview(pubkey);
  return 'removed';
}

async function repair(node: RelayNode, damage: Damage): Promise<void> {
  const { store, items, log } = node;
  const row = isUncached(damage.table) ? null : await store.queryAsRelay().damage.row(damage.table, damage.key);
  if (row === undefined) return;
  const rebuild = row && (await planRebuild(node, damage, row));
  const [outcome] = await items.writeEach([damage.key], {
    type: `damaged ${damage.table}`,
    apply(tx) {
      const outcome = rebuild ? repairRecord(tx, damage, rebuild) : 'hidden';
      return recordDamage(tx, { ...damage, outcome, body: row ? bodyText(damage.table, row) : null }) && outcome;
    },
  });
  if (outcome) log.error({ ...damage, outcome }, 'a stored record is damaged; run `wilco doctor`');
}

export async function repairDamage(node: RelayNode): Promise<void> {
  const found = node.store.queryAsRelay().damage.takeFound();
  await Promise.all(found.map((damage) => repair(node, damage)));
}
