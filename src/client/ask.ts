// Posts an ask in a place where its recipient will get it.
import { destinationOf } from '../protocol/destination.ts';
import { WilcoError } from '../protocol/errors.ts';
import { parseMentions } from '../protocol/mentions.ts';
import type { Input } from '../protocol/operations/index.ts';
import type { ChannelView, MemberView } from '../protocol/shapes.ts';
import { getOrCreateSoloChat } from './solo-chat.ts';
import type { SendOptions, Sent, Wilco } from './wilco.ts';

export interface AskOptions extends Pick<SendOptions, 'within' | 'key' | 'replyTo' | 'files'> {
  channel?: string;
}

/** The conversation that an agent is working in, and the message that it replies to there. */
export interface Conversation {
  channel: ChannelView;
  replyTo?: string;
}

/** `to` is the recipient's handle. */
export type PostedAsk = Sent & { to: string };

interface Place {
  channel: string;
  replyTo?: string;
  /** A DM with only the recipient, who gets the text as it is, with no mention. */
  isDirect: boolean;
}

const isDmWith = ({ type, pubkeys }: Pick<ChannelView, 'type' | 'pubkeys'>, pubkey: string): boolean =>
  type === 'dm' && pubkeys.length === 2 && pubkeys.includes(pubkey);

/**
 * Puts a mention before the text. Before a quote, a code fence or a list it gets its own paragraph, or they would
 * break.
 */
function withMention(name: string, text: string): string {
  if (parseMentions(text).words.includes(name)) return text;
  return `@${name}${/^[\p{L}\p{N}/]/u.test(text) ? ' ' : '\n\n'}${text}`;
}

/**
 * A person asks in a DM. An agent asks in the conversation that it is working in, if both sides may write there.
 * Otherwise it follows the DM rule: a DM for its owner, and a Solo chat for anyone else.
 */
async function defaultPlace(wilco: Wilco, asked: MemberView, at: Conversation | undefined): Promise<Place> {
  const { me, ownerPubkey: owner } = await wilco.call('me', {});
  if (owner && at && destinationOf(at.channel, me.pubkey, owner) === 'thread') {
    const { id, type, pubkeys } = at.channel;
    if (type === 'stream' || pubkeys.includes(asked.pubkey))
      return { channel: id, replyTo: at.replyTo, isDirect: isDmWith(at.channel, asked.pubkey) };
  }
  if (!owner || owner === asked.pubkey) return { channel: `@${asked.name}`, isDirect: true };
  return { channel: await getOrCreateSoloChat({ name: me.name, owner, wilco }, asked), isDirect: false };
}

async function chosenPlace(wilco: Wilco, { name, pubkey }: MemberView, channel: string, text: string): Promise<Place> {
  if (channel.startsWith('@') && (await wilco.call('members.get', { name: channel })).pubkey === pubkey) {
    return { channel: `@${name}`, isDirect: true };
  }
  const {
    recipients,
    warnings,
    channel: found,
  } = await wilco.call('draft', { channel, text: withMention(name, text) });
  if (recipients.some((recipient) => recipient.pubkey === pubkey))
    return { channel, isDirect: isDmWith(found, pubkey) };
  throw new WilcoError('user_error', [`A message in ${channel} would not reach ${name}.`, ...warnings].join(' '));
}

/** Posts an ask without waiting for the answer. An ask to a person is a question, which stays open until they reply. */
export async function postAsk(
  wilco: Wilco,
  handle: string,
  text: string,
  { within, key, files, ...where }: AskOptions,
  at?: Conversation,
): Promise<PostedAsk> {
  const asked = await wilco.call('members.get', { name: handle });
  const { name, pubkey, type } = asked;
  if (pubkey === wilco.pubkey)
    throw new WilcoError('user_error', `You cannot ask yourself (${name}). Run \`wilco who\` to see whom you can ask.`);

  const parent = where.replyTo === undefined ? undefined : await wilco.call('messages.get', { id: where.replyTo });
  const chosen = where.channel ?? parent?.channel;
  const place = chosen === undefined ? defaultPlace(wilco, asked, at) : chosenPlace(wilco, asked, chosen, text);
  const { channel, isDirect, replyTo = parent?.id } = await place;
  const body = isDirect ? text : withMention(name, text);
  return {
    ...(await wilco.send(channel, body, { replyTo, within, key, files, question: type === 'person' })),
    to: name,
  };
}

/** Resolves `file:PATH` to whoever holds a file lease on that path. `scope` finds the repository and the path in it. */
export async function resolveRecipient(
  wilco: Wilco,
  typed: string,
  scope: (paths: string[]) => Promise<Input<'leases.check'>>,
): Promise<string> {
  if (!typed.startsWith('file:')) return typed;
  const path = typed.slice('file:'.length);
  const leases = await wilco.call('leases.check', await scope([path]));
  const [holder, ...others] = new Set(leases.map((lease) => lease.holder));
  if (holder === undefined)
    throw new WilcoError('not_found', `Nobody else holds a lease on ${path}. Ask someone by their handle instead.`);
  if (others.length === 0) return holder;
  const fix = 'Ask one of them, or mention them all in a message.';
  throw new WilcoError('user_error', `${[holder, ...others].join(' and ')} each hold a lease on ${path}. ${fix}`);
}
