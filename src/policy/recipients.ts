// Whom a message is for.

import { didYouMean, isTypoOf } from '../protocol/did-you-mean.ts';
import { type Channel, type Directory, isChat, isSolo, type Member } from '../protocol/directory.ts';
import { RELAY_HANDLE } from '../protocol/handles.ts';
import { parseMentions } from '../protocol/mentions.ts';
import { isRoom } from '../protocol/terminal-chats.ts';

export interface MessageToAddress {
  author: Member;
  channel: Channel;
  text: string;
  /** The message's `p` tags. */
  tagged: string[];
  /** The agent that a person means when they mention nobody. Called only in that case. */
  implied: () => string | undefined;
}

export interface Recipients {
  mentioned: Member[];
  /** Asked without a mention: the other side of a DM, or the implied agent. */
  unmentioned: Member[];
  /** Mentioned in a DM or Solo chat that they are not in, and so not reached. */
  outsiders: Member[];
  warnings: string[];
  /** The warnings about mentions that were clearly intended, and that no host will forward to another conversation. */
  missed: string[];
}

const MAX_WARNINGS = 10;

function unknownHandleWarning(directory: Directory, word: string): string {
  if (word === RELAY_HANDLE) return `@${word} is the relay itself, and cannot be mentioned.`;
  const nearest = isTypoOf(word, directory.handles.keys())
    ? didYouMean(word, directory.handles.keys(), '@')
    : ' Run `wilco who` to list everyone.';
  return `Nobody here is called @${word}, so it reached no one.${nearest}`;
}

export const outsiderWarning = ({ name }: Member): string =>
  `@${name} is not in this conversation, and was not reached. Mention them in a channel.`;

export function recipientsOf(
  directory: Directory,
  { author, channel, text, tagged, implied }: MessageToAddress,
): Recipients {
  const { words, pubkeys } = parseMentions(text);
  const keys = new Set([...tagged, ...pubkeys, ...words.flatMap((word) => directory.handles.get(word)?.pubkey ?? [])]);
  const others = (candidates: Iterable<string>): Member[] =>
    [...candidates].flatMap((pubkey) => (pubkey === author.pubkey ? [] : (directory.member(pubkey) ?? [])));

  // A host forwards its agent's ask to another Solo chat. Anyone else's ask is held here, because members can be added.
  const isHosted = author.type === 'agent' && author.hosts.length > 0;
  const isOutsider = (member: Member): boolean =>
    !(member.pubkey in channel.members) &&
    (channel.type === 'dm' || (isSolo(channel) && isHosted && member.type === 'agent'));
  const named = others(keys);
  const outsiders = named.filter(isOutsider);

  const implicitRecipients = (): string[] => {
    if (channel.type === 'dm') return Object.keys(channel.members).filter((pubkey) => !keys.has(pubkey));
    const agent = author.type === 'person' && named.length === 0 ? implied() : undefined;
    return agent ? [agent] : [];
  };
  const unknown = words.filter((word) => !directory.handles.has(word)).slice(0, MAX_WARNINGS);
  const nonMembers = [...keys].filter((pubkey) => !directory.member(pubkey)).slice(0, MAX_WARNINGS);
  return {
    mentioned: named.filter((member) => !isOutsider(member)),
    unmentioned: others(implicitRecipients()),
    outsiders,
    warnings: [
      ...unknown.map((word) => unknownHandleWarning(directory, word)),
      ...nonMembers.map(
        (pubkey) => `${directory.nameOf(pubkey)} is not a member of this workspace, and was not reached.`,
      ),
      ...outsiders.map(outsiderWarning),
    ],
    missed: [
      ...unknown
        .filter((word) => isTypoOf(word, directory.handles.keys()))
        .map((word) => unknownHandleWarning(directory, word)),
      ...outsiders.filter(({ type }) => !isHosted || type === 'person').map(outsiderWarning),
    ],
  };
}

/** The chats that get an fyi about a post in their room, because they are not otherwise involved. */
export const fyiRecipients = (directory: Directory, channel: Channel, involved: string[]): Member[] =>
  Object.keys(isRoom(channel) ? channel.members : {})
    .flatMap((pubkey) => (involved.includes(pubkey) ? [] : (directory.member(pubkey) ?? [])))
    .filter(isChat);
