import type { NostrEvent } from '../../../protocol/event.ts';
import type { Transaction } from '../../core/transaction.ts';

/** The account or agent that signed a workflow, or the version of it that a run uses. */
export const workflowAuthor = (
  { directory }: Pick<Transaction, 'directory'>,
  { event }: { event: NostrEvent },
): string => directory.accountOf(event.pubkey);
