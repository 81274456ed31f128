import { NO_RETENTION, RETENTION_ID, type Retention } from '../../../ledger/retention/setting.ts';
import { isRetentionOn } from '../../../protocol/retention.ts';
import type { Transaction } from '../../core/transaction.ts';

export const retentionOf = ({ data }: Transaction): Retention => data.retention.get(RETENTION_ID) ?? NO_RETENTION;

/** The backup may have been restored to get back what retention had deleted. */
export function pauseRetentionAfterRestore(tx: Transaction): void {
  const retention = retentionOf(tx);
  if (isRetentionOn(retention.days)) tx.data.retention.put({ ...retention, state: 'restored' });
}
