// Publishes events at a steady rate, and times each until its last subscriber has it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NostrEvent } from '../../src/protocol/event.ts';
import { until } from '../../test/support/until.ts';
import { startStopwatch } from './timing.ts';
import type { LoadUsers } from './users.ts';

/** The authors take turns to post, and each has an equal share of the subscribers. */
export async function steady(users: LoadUsers, { rate = 50, seconds = 10, authors = 1, subscribers = 1 }) {
  const eventsPerAuthor = Math.ceil((rate * seconds) / authors);
  const subscribersPerAuthor = Math.ceil(subscribers / authors);
  const signed = Array.from({ length: authors }, (_, user) => users.signPosts(user, eventsPerAuthor));
  const publishers = await users.connect(authors);
  const inFlight = new Map<string, { sentAt: number; remaining: number }>();
  const delays: number[] = [];

  for (const [index, peer] of (await users.connect(subscribersPerAuthor * authors)).entries()) {
    await peer.subscribe(users.filterFor(index % authors));
    peer.on.EVENT = ([, , event]) => {
      const { id } = event as NostrEvent;
      const post = inFlight.get(id);
      assert(post, 'An event came twice.');
      if (--post.remaining > 0) return;
      inFlight.delete(id);
      delays.push(peer.lastDataAt - post.sentAt);
    };
  }

  console.error('The load has started.');
  const [startedAt, stop] = [performance.now(), startStopwatch()];
  for (let number = 0; number < eventsPerAuthor * authors; number++) {
    await sleep(Math.max(0, startedAt + (1000 * number) / rate - performance.now()));
    const { id, frame } = signed[number % authors][Math.floor(number / authors)];
    inFlight.set(id, { sentAt: performance.now(), remaining: subscribersPerAuthor });
    publishers[number % authors].send(frame);
  }
  await until(
    'every subscriber has every event',
    () => inFlight.size,
    (size) => size === 0,
  );
  return { delays, ...stop(delays.length) };
}
