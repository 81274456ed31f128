import { randomUUID } from 'node:crypto';
import { eventId } from '../../src/protocol/event.ts';
import { Key } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { message } from '../../src/protocol/templates.ts';
import { toSeconds } from '../../src/protocol/time.ts';
import { createSigner } from '../../src/relay/auth/signatures.ts';
import { Peer } from './peer.ts';

/** An event, and the frame that publishes it. */
export interface SignedPost {
  id: string;
  frame: string;
}

const CONNECT_BATCH_SIZE = 50;
const WORDS =
  `the retry in claim hides real error log it first then see three things are left migration notes tag I read
  whole trace lease runs out while writer waits for its lock so sweeper gives work to another host and both answer`.split(
    /\s+/,
  );

/** Twenty random words, and a number that makes the post unique. */
const randomText = (number: number): string =>
  `${Array.from({ length: 20 }, () => WORDS[Math.floor(Math.random() * WORDS.length)]).join(' ')} ${number}`;

/**
 * The simulated users that generate the load, identified by index. Their connections go to the relay's nodes in
 * rotation.
 */
export class LoadUsers {
  readonly #urls: string[];
  readonly #channel: string;
  readonly #keys: Key[];
  readonly #signsIn: boolean;
  #connections = 0;
  #posts = 0;

  constructor(urls: string[], channel: string = randomUUID(), keys?: Key[]) {
    this.#urls = urls;
    this.#channel = channel;
    this.#keys = keys ?? Array.from({ length: 50 }, () => Key.generate());
    this.#signsIn = keys !== undefined;
  }

  /** Opens one connection for each of the first `count` users. */
  async connect(count: number): Promise<Peer[]> {
    const peers: Peer[] = [];
    while (peers.length < count) {
      const opening = Array.from({ length: Math.min(CONNECT_BATCH_SIZE, count - peers.length) }, (_, index) => {
        const url = this.#urls[this.#connections++ % this.#urls.length] as string;
        return Peer.open(url, this.#signsIn ? this.#keyOf(peers.length + index) : undefined);
      });
      peers.push(...(await Promise.all(opening)));
    }
    return peers;
  }

  signPosts(user: number, count: number): SignedPost[] {
    const key = this.#keyOf(user);
    const { sign } = createSigner(key.exportBytes());
    return Array.from({ length: count }, () => {
      const template = message(randomText(this.#posts++), [['h', this.#channel]]);
      const fields = { pubkey: key.pubkey, created_at: toSeconds(Date.now()), ...template };
      const id = eventId(fields);
      return { id, frame: JSON.stringify(['EVENT', { id, ...fields, sig: sign([id])[0] }]) };
    });
  }

  /** The filter that matches a user's future posts. */
  filterFor(user: number): object {
    return { kinds: [Kind.message], '#h': [this.#channel], authors: [this.#keyOf(user).pubkey], limit: 0 };
  }

  #keyOf(user: number): Key {
    return this.#keys[user % this.#keys.length] as Key;
  }
}
