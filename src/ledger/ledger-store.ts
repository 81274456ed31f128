import type { Budget } from './budget.ts';
import type { Delivery, Envelope, RecipientStatus } from './delivery.ts';
import type { Capacity } from './queue.ts';

/** What the ledger reads and writes. The relay keeps these in the database; a test can keep them in maps. */
export interface LedgerStore {
  get(id: string): Delivery | undefined;
  put(delivery: Delivery): void;
  /** In order. */
  openTo(recipient: string): Delivery[];
  /** In order. */
  openInThread(recipient: string, thread: string): Delivery[];
  /** The delivery whose answer was refused, if that is the agent's last error. */
  lastRefused(agent: string): Delivery | undefined;
  causedBy(id: string): Delivery[];
  heldFor(budget: string): Delivery[];
  budget(id: string): Budget | undefined;
  putBudget(budget: Budget): void;

  /** The policy's and the leases' word on a recipient. */
  recipientStatus(delivery: Envelope): Omit<RecipientStatus, 'behind'>;
  capacity(agent: string): Capacity;
  isAgent(pubkey: string): boolean;
  /** The chat that this one was merged into, which gets the results of its asks. */
  mergedInto(pubkey: string): string | undefined;
  /** The sequence number of the newest event. */
  head(): number;
}
