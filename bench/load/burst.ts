// Sends many events at once to many subscribers, and times until the last subscriber has them all.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NostrEvent } from '../../src/protocol/event.ts';
import { UNTIL_TIMEOUT_MS } from '../../test/support/until.ts';
import type { Peer } from './peer.ts';
import { type RoundResult, startStopwatch } from './timing.ts';
import type { LoadUsers, SignedPost } from './users.ts';

const QUIET_MS = 300;

/** Resolves once every peer has received data after `since`, and then no peer has received any for a while. */
async function waitUntilQuiet(peers: Peer[], since: number): Promise<void> {
  for (;;) {
    await sleep(QUIET_MS / 3);
    const times = peers.map(({ lastDataAt }) => lastDataAt);
    const silence = performance.now() - Math.max(since, ...times);
    if (silence > QUIET_MS && Math.min(...times) > since) return;
    assert(silence < UNTIL_TIMEOUT_MS, 'Some subscribers did not get every event of the burst.');
  }
}

async function runRound(publisher: Peer, subscribers: Peer[], posts: SignedPost[]): Promise<RoundResult> {
  const missing = new Map(subscribers.map((peer) => [peer, new Set(posts.map(({ id }) => id))]));
  for (const [peer, ids] of missing) {
    peer.on.EVENT = ([, , event]) => {
      assert(ids.delete((event as NostrEvent).id), 'An event came twice.');
      if (ids.size === 0) missing.delete(peer);
    };
  }
  let since = performance.now();
  const stop = startStopwatch();
  for (const { frame } of posts) publisher.send(frame);
  for (;;) {
    await waitUntilQuiet([...missing.keys()], since);
    since = performance.now();
    // Stop the clock before decoding, which must not count toward the load's time.
    const timed = stop(posts.length * subscribers.length, Math.max(...subscribers.map(({ lastDataAt }) => lastDataAt)));
    for (const peer of subscribers) peer.decodeBuffered();
    if (missing.size === 0) return timed;
  }
}

/** The first round is a warm-up, and is not reported. */
export async function burst(users: LoadUsers, { subscribers = 1000, events = 200, rounds = 5 }) {
  const signed = Array.from({ length: 1 + rounds }, () => users.signPosts(0, events));
  const [publisher, ...peers] = await users.connect(1 + subscribers);
  for (const peer of peers) {
    await peer.subscribe(users.filterFor(0));
    peer.startBuffering();
  }
  const timed: RoundResult[] = [];
  for (const posts of signed) timed.push(await runRound(publisher, peers, posts));
  return timed.slice(1);
}
