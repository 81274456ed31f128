import { isRetentionOn } from '../../../protocol/retention.ts';
import { retentionOf } from '../../core/retention.ts';
import type { Transaction } from '../../core/transaction.ts';

/** The backup may have been restored to get back what retention had deleted. */
export function pauseRetentionAfterRestore(tx: Transaction): void {
  const retention = retentionOf(tx);
  if (isRetentionOn(retention.days)) tx.data.retention.put({ ...retention, state: 'restored' });
}
