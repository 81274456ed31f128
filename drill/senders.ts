// The people of a drill. They keep their own records, and repeat a mention, with its key, until it is accepted.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Subscription, WilcoError } from '../src/client/index.ts';
import { Kind } from '../src/protocol/kinds.ts';
import { PEOPLE } from './cast.ts';
import type { Accepted } from './history.ts';
import type { Mention } from './plan.ts';
import type { Site } from './site.ts';
import { askText } from './words.ts';

const PAUSE = 300;

async function insist<Result>(send: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable)) throw error;
      await sleep(PAUSE);
    }
  }
}

export class Senders {
  readonly followed: string[] = [];
  readonly #clients: Site['clients'];
  readonly #channels = new Map<string, string>();
  readonly #sent = new Map<number, Promise<Accepted>>();

  constructor(clients: Site['clients']) {
    this.#clients = clients;
  }

  get count(): number {
    return this.#sent.size;
  }

  /** Keeps a tab open, so to speak. */
  follow(): Subscription {
    return this.#clients[PEOPLE[0]].subscribe({
      filters: [{ kinds: [Kind.message] }],
      afterSeq: 0,
      onEvent: ({ id }) => this.followed.push(id),
      onError: (error) => error.retryable || console.error(`The subscriber was refused: ${error.message}`),
    });
  }

  send(mention: Mention): Promise<Accepted> {
    const accepted = this.#post(mention);
    this.#sent.set(mention.job, accepted);
    return accepted;
  }

  all(): Promise<Accepted[]> {
    return Promise.all(this.#sent.values());
  }

  async #post({ job, from, route, channel, follows }: Mention): Promise<Accepted> {
    const parent = follows === null ? undefined : await this.#sent.get(follows);
    const text = askText(job, route);
    const client = this.#clients[from];
    const where = this.#channels.get(channel) ?? (await insist(() => client.channel(channel))).id;
    this.#channels.set(channel, where);
    const { id } = await insist(() => client.send(where, text, { replyTo: parent?.id, key: `job-${job}` }));
    return { id, text, channel: where, thread: parent?.thread ?? id };
  }
}
