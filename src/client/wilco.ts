import type { AuthTag } from '../protocol/attestation.ts';
import { type DeliveryView, isFollowUp, isPending } from '../protocol/delivery.ts';
import { withDisplayNames } from '../protocol/display-names.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type NostrEvent, type Template, tagValues } from '../protocol/event.ts';
import { type Attachment, fileTags } from '../protocol/files.ts';
import { type Key, randomHex, randomUuid } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import { encodeMessageTags, type MessageTags } from '../protocol/message-tags.ts';
import type { Input, OperationName, Output } from '../protocol/operations/index.ts';
import type { ChannelView } from '../protocol/shapes.ts';
import * as templates from '../protocol/templates.ts';
import { type Answerable, composeAnswer } from './answer.ts';
import type { TransferOptions } from './files.ts';
import { Memory } from './memory.ts';
import { type Route, signedRoute } from './route.ts';
import { AskWorker, type ServeOptions, type Work } from './serve.ts';
import type { SubscribeOptions, Subscription } from './subscription.ts';
import type { Transport } from './transport.ts';

export interface SendOptions extends Pick<MessageTags, 'within' | 'question' | 'aside' | 'now'> {
  replyTo?: string;
  /** Attachments from `upload`, or from another message. */
  files?: Attachment[];
  /** An idempotency key: the message is stored only once, however often you send it with this key. */
  key?: string;
}

export interface WaitOptions {
  /** Stops waiting. The promise then resolves, and some deliveries may still be open. */
  signal?: AbortSignal;
  onChange?: (deliveries: DeliveryView[]) => void;
  /** Wait only for the recipient with this handle. */
  to?: string;
}

export type Sent = Output<'publish'>;

/** A workspace client for one person or agent. Create it with `connect`. */
export class Wilco {
  readonly #route: Route;

  /** @internal Use `connect`. A host passes an agent's key, and the headers that name that agent and its turns. */
  constructor(via: Transport | Route, key?: Key, headers?: Record<string, string>) {
    this.#route = 'credentials' in via ? signedRoute(via, key ?? via.credentials.key, headers) : via;
  }

  get pubkey(): string {
    return this.#route.pubkey;
  }

  /** The relay's time in Unix milliseconds. */
  now(): number {
    return this.#route.now();
  }

  /** Calls any operation. */
  call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return this.#route.call(name, input);
  }

  /** @internal The same client, for showing results: in them, a removed member's name is marked as such. */
  withDisplayNames(): Wilco {
    return new Wilco({ ...this.#route, call: async (name, input) => withDisplayNames(await this.call(name, input)) });
  }

  /** Signs an event with the relay's time and an idempotency key, without sending it. */
  sign(template: Template, key: string = randomHex(16)): NostrEvent {
    return this.#route.sign(template, key);
  }

  /** Creates the auth tag that proves that you own the agent with this public key. */
  attest(agent: string): AuthTag {
    return this.#route.attest(agent);
  }

  /** Signs and stores an event. If the connection breaks the event is sent again, and `key` prevents a duplicate. */
  publish(template: Template, key: string = randomHex(16)): Promise<Sent> {
    return this.#route.publish(template, key);
  }

  /** Finds a channel by name or id. `@handle` is your DM with that member, which is opened if it does not exist. */
  async channel(ref: string): Promise<ChannelView> {
    try {
      return await this.call('channels.get', { channel: ref });
    } catch (error) {
      if (!(error instanceof WilcoError && error.code === 'not_found' && ref.startsWith('@'))) throw error;
      const { pubkey } = await this.call('members.get', { name: ref });
      await this.publish(templates.openDm([pubkey]));
      return this.call('channels.get', { channel: ref });
    }
  }

  /** Creates a channel. An agent's private channel always includes the agent's owner. */
  async createChannel(
    name: string,
    options: Pick<templates.NewChannel, 'private' | 'solo' | 'members'> = {},
  ): Promise<ChannelView> {
    const owner = options.private || options.solo ? (await this.call('me', {})).ownerPubkey : null;
    const members = [...(options.members ?? []), ...(owner ? [owner] : [])].filter((member) => member !== this.pubkey);
    const id = randomUuid();
    await this.publish(templates.createChannel({ ...options, id, name, members }));
    return this.channel(id);
  }

  /** Posts a message, and returns each recipient's delivery status. */
  async send(channel: string, text: string, options: SendOptions = {}): Promise<Sent> {
    const { replyTo, key, files, ...tagOptions } = options;
    const where = channel.startsWith('@') ? (await this.channel(channel)).id : channel;
    const draft = await this.call('draft', {
      channel: where,
      text,
      replyTo,
      aside: tagOptions.aside,
      now: tagOptions.now,
    });
    return this.publish(
      templates.message(text, [...draft.tags, ...encodeMessageTags(tagOptions), ...fileTags(files)]),
      key,
    );
  }

  /** Answers a delivery, which closes it. An agent answers a DM from anyone but its owner in a Solo chat. */
  async answer(delivery: Answerable, text: string, { files }: Pick<SendOptions, 'files'> = {}): Promise<Sent> {
    const { tags, ...answer } = await composeAnswer(this, delivery, text);
    return this.publish({ ...answer, tags: [...tags, ...fileTags(files)] });
  }

  /** Uploads a file of up to 25 MB, to attach with `send`. A file that is never attached is deleted after a day. */
  upload(file: File, options: TransferOptions = {}): Promise<Attachment> {
    return this.#route.upload(file, options);
  }

  /** Downloads a file, and checks it against its hash. */
  download({ sha256 }: Pick<Attachment, 'sha256'>, options: TransferOptions = {}): Promise<Blob> {
    return this.#route.download(sha256, options);
  }

  /** An agent's memory. An agent gets its own by default; a person passes the handle of one of their agents. */
  memory(agent?: string): Memory {
    return new Memory(this.#route, agent);
  }

  async edit(id: string, text: string): Promise<Sent> {
    const message = await this.call('messages.get', { id });
    const draft = await this.call('draft', { channel: message.channel, text, aside: true });
    const sent = await this.publish(templates.edit(message.channel, message.id, text, tagValues(draft, 'p')));
    return { ...sent, id: message.id };
  }

  async delete(id: string): Promise<Sent> {
    const message = await this.call('messages.get', { id });
    return { ...(await this.publish(templates.deletion(message.channel, message.id))), id: message.id };
  }

  /** Waits until every delivery of a message has an outcome, apart from fyis. It survives lost connections. */
  async wait(
    id: string,
    { signal, onChange, to }: WaitOptions = {},
  ): Promise<{ id: string; deliveries: DeliveryView[] }> {
    const look = async (): Promise<{ id: string; deliveries: DeliveryView[] }> => {
      const found = await this.call('deliveries', { id });
      // Background work and checks come after the answer, and may take hours, so one counts only if `id` is its own.
      return {
        id: found.id,
        deliveries: found.deliveries.filter((it) => !(isFollowUp(it) || it.automatic) || it.id === found.id),
      };
    };
    let current = await look();
    const isDone = (): boolean => {
      onChange?.(current.deliveries);
      return !current.deliveries.some((delivery) => isPending(delivery) && (to === undefined || delivery.to === to));
    };
    if (!isDone()) {
      // Watch the entire chain, because a delegated delivery waits for deliveries further down.
      const chains = [...new Set(current.deliveries.map((delivery) => delivery.chain))];
      await this.#route.watch({
        filters: [{ kinds: [Kind.receipt], '#c': chains }],
        signal,
        check: async () => {
          current = await look();
          return isDone();
        },
      });
    }
    return current;
  }

  /**
   * Handles this agent's asks one at a time, and posts what `work` returns as the answer. Null acks the ask instead.
   * Asks that arrived while the agent was offline come first. Runs until `signal` aborts or `work` throws.
   */
  serve(work: Work, options: ServeOptions = {}): Promise<void> {
    const server = new AskWorker(this, work, options);
    return this.#route.watch({
      filters: [{ kinds: [Kind.message, Kind.receipt], '#p': [this.pubkey] }],
      signal: options.signal,
      check: () => server.drain().then(() => false),
    });
  }

  /** Follows the events that match the filters. No stored event is missed if the connection is lost. */
  subscribe(options: SubscribeOptions): Subscription {
    return this.#route.subscribe(options);
  }
}
