// Counts what a run would delete. A large workspace takes several calls, so that none of them times out.
import { LRUCache } from 'lru-cache';
import { RemovalCounter } from '../../../ledger/retention/counter.ts';
import type { Ages, DryRun } from '../../../protocol/retention.ts';
import { MINUTE, SECOND } from '../../../protocol/time.ts';
import type { GatedStore } from '../../core/gated-store.ts';
import type { Call } from '../../core/operation.ts';
import { scanThreads } from './scan.ts';

const MAX_CALL_MS = 2 * SECOND;

type Counting = AsyncGenerator<DryRun, DryRun>;

/** By workspace, caller and ages. */
const unfinished = new LRUCache<string, Counting>({ max: 8, ttl: MINUTE, ttlAutopurge: true });

async function* count(store: GatedStore, days: Ages): Counting {
  const counter = new RemovalCounter();
  const result: DryRun = { days, at: store.now(), isComplete: false, deleted: counter.tally, kept: {} };
  for await (const { plans } of scanThreads(store, days, result.at)) {
    for (const { group, removals, keptFor } of plans) {
      for (const removal of removals) counter.add(removal);
      if (keptFor) result.kept[keptFor] = (result.kept[keptFor] ?? 0) + group.threads.length;
    }
    yield result;
  }
  return { ...result, isComplete: true };
}

export async function continueDryRun({ node, caller }: Call, days: Ages): Promise<DryRun> {
  const key = JSON.stringify([node.pubkey, caller, days]);
  const counting = unfinished.get(key) ?? count(node.store, days);
  unfinished.delete(key);
  const began = performance.now();
  let progress = await counting.next();
  while (!progress.done && performance.now() - began < MAX_CALL_MS) progress = await counting.next();
  if (!progress.done) unfinished.set(key, counting);
  return progress.value;
}
