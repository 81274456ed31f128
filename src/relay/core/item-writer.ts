// Writes for the items of a background loop. One whose code throws is reported and put off, and the others go on.
import type { Logger } from 'pino';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import type { GatedStore } from './gated-store.ts';
import type { Transaction } from './transaction.ts';

export interface ItemHandler<Result> {
  /** What the items are, such as "delivery". */
  type: string;
  apply(tx: Transaction, id: string): Result;
  /** Ends an item that keeps failing, so that whoever waits for it is told. */
  giveUp?(tx: Transaction, id: string): void;
}

interface FailingItem {
  type: string;
  id: string;
  failures: number;
  retryAt: number;
}

const FIRST_RETRY_MS = SECOND / 2;
const MAX_RETRY_MS = MINUTE;
const GIVE_UP_AFTER = 3;
/** An item that no loop has tried for this long after its pause is no longer due. */
const FORGET_AFTER_MS = 2 * MINUTE;

/** Tells an item's failure from the database's, which is no item's fault. */
class ItemError extends Error {}

export class ItemWriter {
  readonly #store: GatedStore;
  readonly #log: Logger;
  readonly #failing = new Map<string, FailingItem>();

  constructor(store: GatedStore, log: Logger) {
    this.#store = store;
    this.#log = log;
  }

  /** These stay due, so a query for due items must ask for this many more. */
  failing(): Array<Pick<FailingItem, 'type' | 'id'>> {
    for (const [key, { retryAt }] of this.#failing)
      if (performance.now() > retryAt + FORGET_AFTER_MS) this.#failing.delete(key);
    return [...this.#failing.values()].map(({ type, id }) => ({ type, id }));
  }

  /** Uses one write for all, unless one of them fails. Resolves to the results of those that were written. */
  async writeAll<Result>(ids: string[], handler: ItemHandler<Result>): Promise<Result[]> {
    const isFailing = (id: string): boolean => this.#failing.has(`${handler.type}:${id}`);
    const results = await Promise.all([
      this.#writeTogether(
        ids.filter((id) => !isFailing(id)),
        handler,
      ),
      this.writeEach(ids.filter(isFailing), handler),
    ]);
    return results.flat();
  }

  /** Uses a write for each. They still commit in one batch. */
  async writeEach<Result>(ids: string[], handler: ItemHandler<Result>): Promise<Result[]> {
    return (await Promise.all(ids.map((id) => this.#writeOne(id, handler)))).flat();
  }

  async #writeTogether<Result>(ids: string[], handler: ItemHandler<Result>): Promise<Result[]> {
    const results = ids.length > 0 ? await this.#write((tx) => ids.map((id) => handler.apply(tx, id))) : [];
    return results instanceof ItemError ? this.writeEach(ids, handler) : results;
  }

  async #writeOne<Result>(id: string, { type, apply, giveUp }: ItemHandler<Result>): Promise<Result[]> {
    const key = `${type}:${id}`;
    const before = this.#failing.get(key);
    if (before && performance.now() < before.retryAt) return [];
    const results = await this.#write((tx) => [apply(tx, id)]);
    if (!(results instanceof ItemError)) {
      this.#failing.delete(key);
      return results;
    }
    if (!before)
      this.#log.error({ err: results.cause, type, id }, 'a background loop fails on one item, and puts it off');
    const failures = (before?.failures ?? 0) + 1;
    const retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), MAX_RETRY_MS);
    this.#failing.set(key, { type, id, failures, retryAt });
    if (giveUp && failures >= GIVE_UP_AFTER && !((await this.#write((tx) => giveUp(tx, id))) instanceof ItemError))
      this.#failing.delete(key);
    return [];
  }

  async #write<Result>(apply: (tx: Transaction) => Result): Promise<Result | ItemError> {
    try {
      return await this.#store.writeAsRelay((tx) => {
        try {
          const result = apply(tx);
          tx.flushLedger();
          return result;
        } catch (cause) {
          throw new ItemError('an item failed', { cause });
        }
      });
    } catch (error) {
      if (error instanceof ItemError) return error;
      throw error;
    }
  }
}
