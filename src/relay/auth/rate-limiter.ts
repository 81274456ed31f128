// Rate limits for each key.
import { LRUCache } from 'lru-cache';
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';

export type RateBucket = 'write' | 'read' | 'claim' | 'workflow check';

/** How many tokens one node has taken from each bucket. */
export type RateUsage = Array<{ bucket: RateBucket; pubkey: string; count: number }>;

const MIN_READS_PER_MINUTE = 12_000;

/** A token bucket for each key, which holds a minute's worth of requests. Nodes share their usage with each other. */
export class RateLimiter {
  /** Requests a minute; 0 is no limit. */
  readonly perMinute: Record<RateBucket, number>;
  readonly #buckets = new LRUCache<string, { tokens: number; at: number }>({ max: 20_000 });
  readonly #usage = new LRUCache<string, RateUsage[number]>({ max: 2000 });

  constructor(writes: number) {
    this.perMinute = {
      write: writes,
      read: writes && Math.max(MIN_READS_PER_MINUTE, 10 * writes),
      claim: writes && limits.claimsPerMinute,
      'workflow check': writes && limits.workflowChecksPerMinute,
    };
  }

  /** Takes one token, or throws a refusal that says how long to wait. */
  take(bucket: RateBucket, pubkey: string): void {
    const limit = this.perMinute[bucket];
    if (limit === 0) return;
    const tokens = this.#tokens(bucket, pubkey);
    if (tokens < 1) {
      const wait = Math.ceil(((1 - tokens) * MINUTE) / limit);
      const fix = `The limit is ${limit} ${bucket}s a minute for each key. To turn it off, set the relay's rate setting to 0.`;
      throw new Refusal('rate-limited', `quota exceeded; retry in ${Math.ceil(wait / SECOND)}s`, fix, {
        retryInMs: wait,
      });
    }
    this.debit([{ bucket, pubkey, count: 1 }]);
    this.#usage.set(bucket + pubkey, { bucket, pubkey, count: (this.#usage.get(bucket + pubkey)?.count ?? 0) + 1 });
  }

  /** Returns this node's usage since the last call. */
  takeUsage(): RateUsage {
    const usage = [...this.#usage.values()];
    if (usage.length > 0) this.#usage.clear();
    return usage;
  }

  /** If two nodes hand out the last tokens at once, the bucket goes negative and the key waits longer. */
  debit(usage: RateUsage): void {
    for (const { bucket, pubkey, count } of usage)
      this.#buckets.set(bucket + pubkey, { tokens: this.#tokens(bucket, pubkey) - count, at: performance.now() });
  }

  #tokens(bucket: RateBucket, pubkey: string): number {
    const limit = this.perMinute[bucket];
    const before = this.#buckets.get(bucket + pubkey);
    return before ? Math.min(limit, before.tokens + ((performance.now() - before.at) * limit) / MINUTE) : limit;
  }
}
