// A client sends another copy of a request that has had no reply for 2 s, which a busy machine alone can cause.
import { onTestFinished } from 'vitest';
import { DEFAULT_REPEAT, type RepeatPolicy } from '../../src/client/failover.ts';
import { MINUTE } from '../../src/protocol/time.ts';

const USUAL = { ...DEFAULT_REPEAT };

/** For a test that counts or holds requests, until it ends. A request that fails is still repeated. */
export function postponeCopies(changes: Partial<RepeatPolicy> = { afterMs: MINUTE }) {
  Object.assign(DEFAULT_REPEAT, changes);
  onTestFinished(() => void Object.assign(DEFAULT_REPEAT, USUAL));
}
