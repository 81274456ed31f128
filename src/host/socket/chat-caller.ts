// A chat, as the caller of a request on the local socket.
import type { Conversation } from '../../client/ask.ts';
import { type Author, soloChat } from '../../client/solo-chat.ts';
import { answersOnlyOwner, ownerOf } from '../../home/agents.ts';
import type { LocalResults } from '../../home/socket.ts';
import { isOpen } from '../../protocol/delivery.ts';
import { destinationOf } from '../../protocol/destination.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Template } from '../../protocol/event.ts';
import { shortId } from '../../protocol/explain.ts';
import { Kind } from '../../protocol/kinds.ts';
import { type Marks, markTags, readMarks, readReply } from '../../protocol/message-tags.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import type { Chat } from '../terminal-chats/chat.ts';
import type { Caller, Place } from './caller.ts';

/** A chat that replies to an ask's very message means to answer it, by whichever tool or command. */
export async function asAnswer({ wilco, name }: Author, template: Template): Promise<Template> {
  const parent = template.kind === Kind.message && !readMarks(template).answers && readReply(template)?.parent;
  if (!parent) return template;
  const { deliveries } = await wilco.call('deliveries', { id: parent });
  const ask = deliveries.find(({ to, purpose, state }) => to === name && purpose === 'ask' && isOpen(state));
  if (!ask) return template;
  const { pubkey } = await wilco.call('messages.get', { id: parent });
  return { ...template, tags: [...template.tags, ['p', pubkey], ...markTags({ answers: ask.id })] };
}

export class ChatCaller implements Caller {
  readonly agent: Caller['agent'];
  readonly within: Caller['within'];
  readonly origins: string[];
  readonly #chat: Chat;

  constructor(chat: Chat) {
    const { cause, origin, parties = [] } = chat.chain;
    this.agent = { key: chat.key, name: chat.record.name, authTag: chat.record.authTag };
    this.within = cause ? [{ delivery: cause }] : [];
    this.origins = origin ? [origin, ...parties] : [];
    this.#chat = chat;
  }

  /** Its person is at the keyboard, so it needs no turn of Wilco's. */
  checkMayAct(): void {
    this.#chat.noteCall();
  }

  /** A chat has one conversation for all who ask it, so it remembers only if that is nobody but its owner. */
  isForOwner(): boolean {
    const { record, chain } = this.#chat;
    // The relay, which knows whose agents they are, judges the chain's other parties.
    const { origin = ownerOf(record) } = chain;
    return answersOnlyOwner(record) && origin === ownerOf(record);
  }

  async workplace(): ReturnType<Caller['workplace']> {
    return { allow: 'edits', cwd: this.#chat.record.repository.root, thread: undefined };
  }

  marks(): Marks {
    const { cause, prompt } = this.#chat.chain;
    return { cause, prompt };
  }

  async complete(template: Template): Promise<Template> {
    return template;
  }

  /** In the thread of the ask at hand, and else in its repository's room. */
  async placeToSay(author: Author): Promise<Place> {
    const at = await this.#atHand(author);
    if (!at) return { channel: `repo:${this.#chat.record.repository.name}` };
    if (destinationOf(at.channel, author.wilco.pubkey, author.owner) === 'thread')
      return { channel: at.channel.id, replyTo: at.replyTo };
    return { channel: await soloChat(author, await author.wilco.call('members.get', { name: at.from })) };
  }

  /** In the thread of the ask at hand or in a room, if the other is there too. */
  async placeToAsk(author: Author, to: string): Promise<Conversation | undefined> {
    const { wilco } = author;
    const [at, { pubkey }, channels] = await Promise.all([
      this.#atHand(author),
      wilco.call('members.get', { name: to }),
      wilco.call('channels.list', {}),
    ]);
    if (at?.channel.pubkeys.includes(pubkey)) return at;
    const isShared = ({ pubkeys }: { pubkeys: string[] }): boolean =>
      [pubkey, wilco.pubkey].every((it) => pubkeys.includes(it));
    const channel = channels.find((it) => isRoom(it) && !it.archived && isShared(it));
    return channel && { channel };
  }

  async describeTurn({ wilco }: Author): Promise<LocalResults['turn']> {
    const { owed } = this.#chat.attention;
    const [only] = owed.length === 1 ? owed : [];
    const [ask] = only ? (await wilco.call('deliveries', { id: only.id })).deliveries : [];
    if (ask) return { delivery: ask.id, channel: ask.channel, thread: ask.thread };
    const open = owed.map(({ id, from }) => `${shortId(id)} from ${from}`).join(', ');
    const cause = open
      ? `This chat has several asks open: ${open}.`
      : 'This chat has fetched no ask that is still open.';
    throw new WilcoError('user_error', `${cause} Name the delivery or the channel that you mean.`);
  }

  async #atHand({ wilco }: Author): Promise<(Conversation & { from: string }) | undefined> {
    const { cause, prompt } = this.#chat.chain;
    const { owed } = this.#chat.attention;
    const open = prompt ? undefined : (owed.find(({ id }) => id === cause) ?? owed.at(-1));
    const [ask] = open ? (await wilco.call('deliveries', { id: open.id })).deliveries : [];
    if (!ask) return undefined;
    return {
      channel: await wilco.call('channels.get', { channel: ask.channel }),
      replyTo: ask.message,
      from: ask.from,
    };
  }
}
