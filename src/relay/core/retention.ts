// What other features need to know of retention.
import { isBeingDeleted, NO_RETENTION, RETENTION_ID, type Retention } from '../../ledger/retention/setting.ts';
import { Refusal } from '../../protocol/errors.ts';
import type { Placement, Transaction } from './transaction.ts';

export const retentionOf = ({ data }: Transaction): Retention => data.retention.get(RETENTION_ID) ?? NO_RETENTION;

/** A long thread is deleted in several writes. A reply, an edit or a reaction in between would leave half of it. */
export function checkThreadStays(tx: Transaction, { thread, target }: Placement): void {
  const id = thread ?? (target && tx.data.events.get(target)?.thread);
  if (id && isBeingDeleted(retentionOf(tx), id, tx.now))
    throw new Refusal('invalid', 'this thread is old, and retention is deleting it', 'Start a new thread.');
}

/** A sentence for the error about something that is missing, with a space before it. Empty if none is ever deleted. */
export function retentionHint(tx: Transaction, kind: 'messages' | 'files'): string {
  const days = retentionOf(tx).days[kind];
  const what = kind === 'messages' ? 'idle threads' : kind;
  return days === null ? '' : ` This workspace deletes ${what} after ${days} days.`;
}
