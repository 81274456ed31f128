import { LRUCache } from 'lru-cache';
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';

export type Metered = 'write' | 'read' | 'claim';

/** How many tokens of which bucket were taken at one node. */
export type Spending = Array<{ what: Metered; pubkey: string; count: number }>;

const LEAST_READS = 12_000;

/** A token bucket for each key: a minute's worth can be spent at once. Nodes tell each other what was. */
export class Rates {
  /** Requests a minute; 0 is no limit. */
  readonly perMinute: Record<Metered, number>;
  readonly #buckets = new LRUCache<string, { tokens: number; at: number }>({ max: 20_000 });
  readonly #spent = new LRUCache<string, Spending[number]>({ max: 2000 });

  constructor(writes: number) {
    this.perMinute = {
      write: writes,
      read: writes && Math.max(LEAST_READS, 10 * writes),
      claim: writes && limits.claimsPerMinute,
    };
  }

  /** Takes one token, or throws with how long to wait for it. */
  take(what: Metered, pubkey: string): void {
    const limit = this.perMinute[what];
    if (limit === 0) return;
    const tokens = this.#tokens(what, pubkey);
    if (tokens < 1) {
      const wait = Math.ceil(((1 - tokens) * MINUTE) / limit);
      const fix = `The limit is ${limit} ${what}s a minute for each key. A rate setting of 0 lifts it.`;
      throw new Refusal('rate-limited', `quota exceeded; retry in ${Math.ceil(wait / SECOND)}s`, fix, {
        retryInMs: wait,
      });
    }
    this.debit([{ what, pubkey, count: 1 }]);
    this.#spent.set(what + pubkey, { what, pubkey, count: (this.#spent.get(what + pubkey)?.count ?? 0) + 1 });
  }

  /** What was taken here since the last call. */
  takeSpending(): Spending {
    const spending = [...this.#spent.values()];
    if (spending.length > 0) this.#spent.clear();
    return spending;
  }

  /** Nodes that give out the last tokens at the same moment leave a debt, which is paid by waiting. */
  debit(spending: Spending): void {
    for (const { what, pubkey, count } of spending)
      this.#buckets.set(what + pubkey, { tokens: this.#tokens(what, pubkey) - count, at: performance.now() });
  }

  #tokens(what: Metered, pubkey: string): number {
    const limit = this.perMinute[what];
    const before = this.#buckets.get(what + pubkey);
    return before ? Math.min(limit, before.tokens + ((performance.now() - before.at) * limit) / MINUTE) : limit;
  }
}
