// Many events at once, to many subscribers, timed until the last has them all.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NostrEvent } from '../../src/protocol/event.ts';
import { PATIENCE } from '../../test/support/until.ts';
import type { Crowd, Post } from './crowd.ts';
import type { Peer } from './peer.ts';
import { type Round, stopwatch } from './timing.ts';

const QUIET = 300;

/** Resolves once all have heard something since `since`, and then none has for a while. */
async function untilQuiet(peers: Peer[], since: number): Promise<void> {
  for (;;) {
    await sleep(QUIET / 3);
    const times = peers.map(({ heardAt }) => heardAt);
    const silence = performance.now() - Math.max(since, ...times);
    if (silence > QUIET && Math.min(...times) > since) return;
    assert(silence < PATIENCE, 'Some subscribers did not get the whole burst.');
  }
}

async function round(publisher: Peer, subscribers: Peer[], posts: Post[]): Promise<Round> {
  const missing = new Map(subscribers.map((peer) => [peer, new Set(posts.map(({ id }) => id))]));
  for (const [peer, ids] of missing) {
    peer.on.EVENT = ([, , event]) => {
      assert(ids.delete((event as NostrEvent).id), 'An event came twice.');
      if (ids.size === 0) missing.delete(peer);
    };
  }
  let since = performance.now();
  const stop = stopwatch();
  for (const { frame } of posts) publisher.send(frame);
  for (;;) {
    await untilQuiet([...missing.keys()], since);
    since = performance.now();
    // Before decoding, which is no part of what the load took.
    const timed = stop(posts.length * subscribers.length, Math.max(...subscribers.map(({ heardAt }) => heardAt)));
    for (const peer of subscribers) peer.decodeHeld();
    if (missing.size === 0) return timed;
  }
}

/** The first round warms up, and is left out. */
export async function burst(crowd: Crowd, { subscribers = 1000, events = 200, rounds = 5 }) {
  const signed = Array.from({ length: 1 + rounds }, () => crowd.sign(0, events));
  const [publisher, ...peers] = await crowd.connect(1 + subscribers);
  for (const peer of peers) {
    await peer.subscribe(crowd.following(0));
    peer.hold();
  }
  const timed: Round[] = [];
  for (const posts of signed) timed.push(await round(publisher, peers, posts));
  return timed.slice(1);
}
