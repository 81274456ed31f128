// As many events as the relay will take.
import assert from 'node:assert/strict';
import type { NostrEvent } from '../../src/protocol/event.ts';
import type { Crowd, Post } from './crowd.ts';
import type { Peer } from './peer.ts';
import { type Round, stopwatch } from './timing.ts';

/** The baseline gives no more for one filter unless it is told to. */
const PAGE = 100;

/** Keeps `window` posts waiting for their OK, until all have had one. */
function publish(peer: Peer, posts: Post[], window: number): Promise<void> {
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

async function checkStored(peer: Peer, posts: Post[]): Promise<void> {
  const missing = new Set(posts.map(({ id }) => id));
  peer.on.EVENT = ([, , event]) => missing.delete((event as NostrEvent).id);
  for (let from = 0; from < posts.length; from += PAGE)
    await peer.subscribe({ ids: posts.slice(from, from + PAGE).map(({ id }) => id) });
  assert.equal(missing.size, 0, `${missing.size} events were accepted and cannot be read back.`);
}

/** The first round warms up, and is left out. */
export async function flood(crowd: Crowd, { connections = 50, window = 10, events = 5000, rounds = 5 }) {
  const each = Math.ceil(events / connections);
  const peers = await crowd.connect(connections);
  const signed = Array.from({ length: 1 + rounds }, () => peers.map((_, person) => crowd.sign(person, each)));
  const timed: Round[] = [];
  for (const posts of signed) {
    const stop = stopwatch();
    await Promise.all(peers.map((peer, person) => publish(peer, posts[person] ?? [], window)));
    timed.push(stop(each * connections));
  }
  await checkStored(peers[0] as Peer, signed.flat(2));
  return timed.slice(1);
}
