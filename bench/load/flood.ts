// Publishes events as fast as the relay accepts them.
import assert from 'node:assert/strict';
import type { NostrEvent } from '../../src/protocol/event.ts';
import type { Peer } from './peer.ts';
import { type RoundResult, startStopwatch } from './timing.ts';
import type { LoadUsers, SignedPost } from './users.ts';

/** By default, the baseline relay returns at most this many events for one filter. */
const PAGE_SIZE = 100;

/** Publishes all posts, keeping `window` of them waiting for their OK at any time. */
function publish(peer: Peer, posts: SignedPost[], window: number): Promise<void> {
  const unanswered = new Set(posts.map(({ id }) => id));
  let sent = 0;
  const sendNext = (): void => {
    const post = posts[sent++];
    if (post) peer.send(post.frame);
  };
  return new Promise((resolve) => {
    peer.on.OK = ([, id]) => {
      unanswered.delete(String(id));
      if (unanswered.size === 0) resolve();
      else sendNext();
    };
    while (sent < window) sendNext();
  });
}

async function checkStored(peer: Peer, posts: SignedPost[]): Promise<void> {
  const missing = new Set(posts.map(({ id }) => id));
  peer.on.EVENT = ([, , event]) => missing.delete((event as NostrEvent).id);
  for (let from = 0; from < posts.length; from += PAGE_SIZE)
    await peer.subscribe({ ids: posts.slice(from, from + PAGE_SIZE).map(({ id }) => id) });
  assert.equal(missing.size, 0, `${missing.size} events were accepted and cannot be read back.`);
}

/** The first round is the relay's cold start, and `rounds` more follow. */
export async function flood(users: LoadUsers, { connections = 50, window = 10, events = 5000, rounds = 5 }) {
  const eventsPerUser = Math.ceil(events / connections);
  const peers = await users.connect(connections);
  const signed = Array.from({ length: 1 + rounds }, () => peers.map((_, user) => users.signPosts(user, eventsPerUser)));
  const timed: RoundResult[] = [];
  for (const posts of signed) {
    const stop = startStopwatch();
    await Promise.all(peers.map((peer, user) => publish(peer, posts[user] ?? [], window)));
    timed.push(stop(eventsPerUser * connections));
  }
  await checkStored(peers[0] as Peer, signed.flat(2));
  return timed;
}
