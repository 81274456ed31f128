// Events at an even pace, each timed until its last subscriber has it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NostrEvent } from '../../src/protocol/event.ts';
import { until } from '../../test/support/until.ts';
import type { Crowd } from './crowd.ts';
import { stopwatch } from './timing.ts';

/** The authors post in turn, and each has an equal share of the subscribers. */
export async function steady(crowd: Crowd, { rate = 50, seconds = 10, authors = 1, subscribers = 1 }) {
  const each = Math.ceil((rate * seconds) / authors);
  const followers = Math.ceil(subscribers / authors);
  const signed = Array.from({ length: authors }, (_, person) => crowd.sign(person, each));
  const publishers = await crowd.connect(authors);
  const underWay = new Map<string, { sentAt: number; awaited: number }>();
  const delays: number[] = [];

  for (const [at, peer] of (await crowd.connect(followers * authors)).entries()) {
    await peer.subscribe(crowd.following(at % authors));
    peer.on.EVENT = ([, , event]) => {
      const { id } = event as NostrEvent;
      const post = underWay.get(id);
      assert(post, 'An event came twice.');
      if (--post.awaited > 0) return;
      underWay.delete(id);
      delays.push(peer.heardAt - post.sentAt);
    };
  }

  console.error('The load is on.');
  const [began, stop] = [performance.now(), stopwatch()];
  for (let number = 0; number < each * authors; number++) {
    await sleep(Math.max(0, began + (1000 * number) / rate - performance.now()));
    const { id, frame } = signed[number % authors][Math.floor(number / authors)];
    underWay.set(id, { sentAt: performance.now(), awaited: followers });
    publishers[number % authors].send(frame);
  }
  await until(
    'every subscriber has every event',
    () => underWay.size,
    (size) => size === 0,
  );
  return { delays, ...stop(delays.length) };
}
