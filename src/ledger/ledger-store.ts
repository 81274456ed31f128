import type { Budget } from './budget.ts';
import type { Delivery, Envelope, RecipientStatus } from './delivery.ts';
import type { Capacity } from './queue.ts';

/** What the ledger reads and writes. The relay stores these in the database; a test can use maps. */
export interface LedgerStore {
  get(id: string): Delivery | undefined;
  put(delivery: Delivery): void;
  /** Sorted by sequence number. */
  openTo(recipient: string): Delivery[];
  /** Sorted by sequence number. */
  openInThread(recipient: string, thread: string): Delivery[];
  /** The delivery whose answer was refused, if that is the agent's last error. */
  lastRefused(agent: string): Delivery | undefined;
  causedBy(id: string): Delivery[];
  heldFor(budget: string): Delivery[];
  budget(id: string): Budget | undefined;
  putBudget(budget: Budget): void;

  /** Whether the recipient may take work now, and if not, why. */
  recipientStatus(delivery: Envelope): Omit<RecipientStatus, 'behind'>;
  capacity(agent: string): Capacity;
  isAgent(pubkey: string): boolean;
  /** The chat that this chat was merged into, which gets the results of its asks. */
  mergedInto(pubkey: string): string | undefined;
  /** The sequence number of the newest event. */
  head(): number;
}
