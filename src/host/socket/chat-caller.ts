// A chat, as the caller of a request on the local socket.

import type { Conversation } from '../../client/ask.ts';
import { type Author, destinationFor, getOrCreateSoloChat } from '../../client/solo-chat.ts';
import { answersOnlyOwner } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { LocalResults } from '../../home/socket.ts';
import { isOpen } from '../../protocol/delivery.ts';
import { withDisplayNames } from '../../protocol/display-names.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Template } from '../../protocol/event.ts';
import { shortId } from '../../protocol/explain.ts';
import { Kind } from '../../protocol/kinds.ts';
import { encodeMessageTags, type MessageTags, readMessageTags, readReply } from '../../protocol/message-tags.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import type { Chat } from '../terminal-chats/chat.ts';
import { hasSeenExternalText } from '../trust/external.ts';
import type { Caller, MessageTarget } from './caller.ts';

/** Marks a chat's direct reply to an open ask as the answer, whichever tool or command sent the reply. */
export async function markIfAnswer({ wilco, name }: Author, template: Template): Promise<Template> {
  const parent = template.kind === Kind.message && !readMessageTags(template).answers && readReply(template)?.parent;
  if (!parent) return template;
  const { deliveries } = await wilco.call('deliveries', { id: parent });
  const ask = deliveries.find(({ to, purpose, state }) => to === name && purpose === 'ask' && isOpen(state));
  if (!ask) return template;
  const { pubkey } = await wilco.call('messages.get', { id: parent });
  return { ...template, tags: [...template.tags, ['p', pubkey], ...encodeMessageTags({ answers: ask.id })] };
}

export class ChatCaller implements Caller {
  readonly agent: Caller['agent'];
  readonly activeDeliveries: Caller['activeDeliveries'];
  readonly origins: string[];
  readonly external: Caller['external'];
  readonly isSandboxed = false;
  readonly #chat: Chat;
  readonly #home: Home;

  constructor(home: Home, chat: Chat) {
    const { cause, origin, parties = [], external } = chat.chain;
    this.agent = { key: chat.key, name: chat.record.name };
    this.activeDeliveries = cause ? [{ delivery: cause }] : [];
    this.origins = origin ? [origin, ...parties] : [];
    this.external = external;
    this.#chat = chat;
    this.#home = home;
  }

  get holdsExternalText(): boolean {
    return hasSeenExternalText(this.#home, this.agent.key.pubkey);
  }

  /** A chat's user is at the keyboard, so a chat may act without a Wilco turn. */
  checkMayAct(): void {
    this.#chat.recordCall();
  }

  /**
   * A chat has one conversation for everyone who asks it, so it gets memory only if it answers nobody but its owner.
   */
  isForOwner({ current, trusted }: OwnerKeys): boolean {
    const { record, chain } = this.#chat;
    // The relay checks the chain's other parties, because it knows who owns each agent.
    const { origin = current } = chain;
    return answersOnlyOwner(record) && trusted.includes(origin);
  }

  async workContext(): ReturnType<Caller['workContext']> {
    return { allow: 'edits', cwd: this.#chat.record.repository.root, thread: undefined };
  }

  messageTags(): MessageTags {
    const { cause, prompt } = this.#chat.chain;
    return { cause, prompt };
  }

  async decorateMessage(template: Template): Promise<Template> {
    return template;
  }

  /** The current ask's thread, or else the room of the chat's repository. */
  async findSayTarget(author: Author): Promise<MessageTarget> {
    const current = await this.#findCurrentAsk(author);
    if (!current) return { channel: `repo:${this.#chat.record.repository.name}` };
    if (destinationFor(author, current.channel) === 'thread')
      return { channel: current.channel.id, replyTo: current.replyTo };
    return {
      channel: await getOrCreateSoloChat(author, await author.wilco.call('members.get', { name: current.from })),
    };
  }

  /** The current ask's thread, or else a room, provided that the recipient is in it too. */
  async findAskTarget(author: Author, to: string): Promise<Conversation | undefined> {
    const { wilco } = author;
    const [current, { pubkey }, channels] = await Promise.all([
      this.#findCurrentAsk(author),
      wilco.call('members.get', { name: to }),
      wilco.call('channels.list', {}),
    ]);
    if (current?.channel.pubkeys.includes(pubkey)) return current;
    const isShared = ({ pubkeys }: { pubkeys: string[] }): boolean =>
      [pubkey, wilco.pubkey].every((it) => pubkeys.includes(it));
    const channel = channels.find((it) => isRoom(it) && !it.archived && isShared(it));
    return channel && { channel };
  }

  async describeTurn({ wilco }: Author): Promise<LocalResults['turn']> {
    const { owed } = this.#chat.nudges;
    const [only] = owed.length === 1 ? owed : [];
    const [ask] = only ? (await wilco.call('deliveries', { id: only.id })).deliveries : [];
    if (ask) return { delivery: ask.id, channel: ask.channel, thread: ask.thread, task: ask.task };
    const open = owed.map(({ id, from }) => `${shortId(id)} from ${from}`).join(', ');
    const cause = open ? `This chat has several asks open: ${open}.` : 'This chat has no open ask that it has fetched.';
    throw new WilcoError('user_error', `${cause} Name the delivery or the channel that you mean.`);
  }

  async #findCurrentAsk({ wilco }: Author): Promise<(Conversation & { from: string }) | undefined> {
    const { cause, prompt } = this.#chat.chain;
    const { owed } = this.#chat.nudges;
    const open = prompt ? undefined : (owed.find(({ id }) => id === cause) ?? owed.at(-1));
    const [ask] = open ? (await wilco.call('deliveries', { id: open.id })).deliveries : [];
    if (!ask) return undefined;
    return {
      channel: await wilco.call('channels.get', { channel: ask.channel }),
      replyTo: ask.message,
      from: withDisplayNames(ask).from,
    };
  }
}
