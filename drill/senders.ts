// The people who send a drill's mentions. They keep their own records, and retry each mention with the same key until
// it is accepted.
import type { Subscription } from '../src/client/index.ts';
import { Kind } from '../src/protocol/kinds.ts';
import { PEOPLE } from './config.ts';
import type { AcceptedMention } from './history.ts';
import { askText } from './messages.ts';
import type { Mention } from './plan.ts';
import type { DrillWorkspace } from './workspace.ts';

export class Senders {
  readonly followed: string[] = [];
  readonly #users: DrillWorkspace['users'];
  readonly #channels = new Map<string, string>();
  readonly #sent = new Map<number, Promise<AcceptedMention>>();
  #subscription: Subscription | undefined;

  constructor(users: DrillWorkspace['users']) {
    this.#users = users;
  }

  get count(): number {
    return this.#sent.size;
  }

  /** Subscribes to all messages, like an open browser tab. After a rotation it signs in again, and resumes. */
  subscribe(afterSeq = 0): void {
    const user = this.#users[PEOPLE[0]];
    let lastSeq = afterSeq;
    this.#subscription = user.client.subscribe({
      filters: [{ kinds: [Kind.message] }],
      afterSeq,
      onEvent: ({ id }, seq) => {
        this.followed.push(id);
        lastSeq = seq ?? lastSeq;
      },
      onError: async (error) => {
        if (error.reason === 'replaced') {
          await user.retry((client) => client.call('me', {}));
          this.subscribe(lastSeq);
        } else if (!error.retryable) console.error(`The subscriber was refused: ${error.message}`);
      },
    });
  }

  unsubscribe(): void {
    this.#subscription?.close();
  }

  send(mention: Omit<Mention, 'at'>): Promise<AcceptedMention> {
    const accepted = this.#post(mention);
    this.#sent.set(mention.job, accepted);
    return accepted;
  }

  waitUntilAllAccepted(): Promise<AcceptedMention[]> {
    return Promise.all(this.#sent.values());
  }

  async #post({ job, from, route, channel, parentJob }: Omit<Mention, 'at'>): Promise<AcceptedMention> {
    const parent = parentJob === null ? undefined : await this.#sent.get(parentJob);
    const text = askText(job, route);
    const user = this.#users[from];
    const channelId = this.#channels.get(channel) ?? (await user.retry((client) => client.channel(channel))).id;
    this.#channels.set(channel, channelId);
    const { id } = await user.retry((client) =>
      client.send(channelId, text, { replyTo: parent?.id, key: `job-${job}` }),
    );
    return { id, text, channel: channelId, thread: parent?.thread ?? id };
  }
}
