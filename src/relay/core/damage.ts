// The record of stored rows that were found damaged.
import { digest } from '../../protocol/event.ts';
import { DAY } from '../../protocol/time.ts';
import type { DamagedRecord } from '../../store/damage/damaged-record.ts';
import type { Transaction } from './transaction.ts';

/** How long `doctor` and the metrics report a damaged row. Its copy stays for good. */
export const DAMAGE_REPORTED_MS = 7 * DAY;

/** Returns false if the same damage is on record already, as when two nodes have found it. */
export function recordDamage({ data, now }: Transaction, damage: Omit<DamagedRecord, 'id' | 'foundAt'>): boolean {
  const id = digest(`${damage.table}:${damage.key}`);
  const known = data.damagedRecords.get(id);
  if (known?.body === damage.body && now - known.foundAt < DAMAGE_REPORTED_MS) return false;
  data.damagedRecords.put({ ...damage, id, foundAt: now });
  return true;
}
