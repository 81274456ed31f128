import { LRUCache } from 'lru-cache';
import { Refusal } from '../protocol/errors.ts';
import { limits } from '../protocol/limits.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';

export type Metered = 'write' | 'read' | 'claim';

const LEAST_READS = 12_000;

/** A token bucket for each key: a minute's worth can be spent at once. */
export class Rates {
  /** Requests a minute; 0 is no limit. */
  readonly perMinute: Record<Metered, number>;
  readonly #buckets = new LRUCache<string, { tokens: number; at: number }>({ max: 20_000 });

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
    const now = performance.now();
    const before = this.#buckets.get(what + pubkey) ?? { tokens: limit, at: now };
    const tokens = Math.min(limit, before.tokens + ((now - before.at) * limit) / MINUTE);
    if (tokens < 1) {
      const wait = Math.ceil(((1 - tokens) * MINUTE) / limit);
      const mend = `The limit is ${limit} ${what}s a minute for each key. A rate setting of 0 lifts it.`;
      throw new Refusal('rate-limited', `quota exceeded; retry in ${Math.ceil(wait / SECOND)}s`, mend, wait);
    }
    this.#buckets.set(what + pubkey, { tokens: tokens - 1, at: now });
  }
}
