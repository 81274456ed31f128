// The people who send a drill's mentions. They keep their own records, and retry each mention with the same key until
// it is accepted.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Subscription, WilcoError } from '../src/client/index.ts';
import { Kind } from '../src/protocol/kinds.ts';
import { PEOPLE } from './config.ts';
import type { AcceptedMention } from './history.ts';
import { askText } from './messages.ts';
import type { Mention } from './plan.ts';
import type { DrillWorkspace } from './workspace.ts';

const RETRY_DELAY_MS = 300;

async function retry<Result>(send: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable)) throw error;
      await sleep(RETRY_DELAY_MS);
    }
  }
}

export class Senders {
  readonly followed: string[] = [];
  readonly #clients: DrillWorkspace['clients'];
  readonly #channels = new Map<string, string>();
  readonly #sent = new Map<number, Promise<AcceptedMention>>();

  constructor(clients: DrillWorkspace['clients']) {
    this.#clients = clients;
  }

  get count(): number {
    return this.#sent.size;
  }

  /** Subscribes to all messages, like an open browser tab. */
  subscribe(): Subscription {
    return this.#clients[PEOPLE[0]].subscribe({
      filters: [{ kinds: [Kind.message] }],
      afterSeq: 0,
      onEvent: ({ id }) => this.followed.push(id),
      onError: (error) => error.retryable || console.error(`The subscriber was refused: ${error.message}`),
    });
  }

  send(mention: Mention): Promise<AcceptedMention> {
    const accepted = this.#post(mention);
    this.#sent.set(mention.job, accepted);
    return accepted;
  }

  waitUntilAllAccepted(): Promise<AcceptedMention[]> {
    return Promise.all(this.#sent.values());
  }

  async #post({ job, from, route, channel, parentJob }: Mention): Promise<AcceptedMention> {
    const parent = parentJob === null ? undefined : await this.#sent.get(parentJob);
    const text = askText(job, route);
    const client = this.#clients[from];
    const channelId = this.#channels.get(channel) ?? (await retry(() => client.channel(channel))).id;
    this.#channels.set(channel, channelId);
    const { id } = await retry(() => client.send(channelId, text, { replyTo: parent?.id, key: `job-${job}` }));
    return { id, text, channel: channelId, thread: parent?.thread ?? id };
  }
}
