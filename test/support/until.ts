import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

export const UNTIL_TIMEOUT_MS = 30_000;

/**
 * Calls `poll` until its result is accepted (by default, until it is truthy), and returns that result.
 * A poll that throws is repeated too. On failure the message shows what was last seen.
 */
export async function until<Seen>(
  what: string,
  poll: () => Seen | Promise<Seen>,
  accept: (seen: Seen) => unknown = Boolean,
  timeoutMs = UNTIL_TIMEOUT_MS,
  maxPauseMs = 250,
): Promise<NonNullable<Seen>> {
  const deadline = performance.now() + timeoutMs;
  let last: unknown;
  for (let pause = 20; performance.now() < deadline; pause = Math.min(1.5 * pause, maxPauseMs)) {
    try {
      const seen = await poll();
      if (accept(seen)) return seen as NonNullable<Seen>;
      last = seen;
    } catch (error) {
      last = error;
    }
    await sleep(pause);
  }
  throw new Error(`Gave up waiting until ${what}. Last seen: ${inspect(last, { depth: 4 })}`);
}
