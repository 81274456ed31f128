// Whom a message is for.

import { isTypoOf, nearestChoice } from '../protocol/did-you-mean.ts';
import { type Channel, type Directory, isChat, isSolo, type Member } from '../protocol/directory.ts';
import { RELAY_HANDLE, toHandle } from '../protocol/handles.ts';
import { findAtWordPairs, parseMentions } from '../protocol/mentions.ts';
import { isRoom } from '../protocol/terminal-chats.ts';
import { removedFromDm } from './removed-members.ts';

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

const withoutPunctuation = (name: string): string => toHandle(name, '').replace(/[-_]/g, '');

/** The handle that an unknown word was probably meant to be. */
function intendedHandle(directory: Directory, word: string): string | undefined {
  const [all, letters, [beforeDot = '']] = [directory.handles, withoutPunctuation(word), word.split('.')];
  return (
    directory.memberCalled(toHandle(word, ''))?.name ??
    all.find((handle) => handle.replace(/[-_]/g, '') === letters) ??
    (isTypoOf(word, all) ? nearestChoice(word, all) : directory.memberCalled(beforeDot)?.name)
  );
}

function unknownHandleWarning(directory: Directory, word: string, intended: string | undefined): string {
  if (word === RELAY_HANDLE) return `@${word} is the relay itself, and cannot be mentioned.`;
  const fix = intended ? `Did you mean @${intended}?` : 'Run `wilco who` to list everyone.';
  if (directory.removedMember(word)) return `@${word} was removed from this workspace, so it reached no one. ${fix}`;
  return `Nobody here is called @${word}, so it reached no one. ${fix}`;
}

/** `@Sam Ortiz` mentions sam. Only people count, because `@codex review` rarely means the agent codex-review. */
function fullNameWarnings(directory: Directory, text: string, words: string[]): string[] {
  const warnings = findAtWordPairs(text).flatMap(({ word, next }) => {
    const other = directory.memberCalled(word) && directory.memberCalled(toHandle(`${word} ${next}`, ''));
    return other?.type === 'person' && !words.includes(other.name)
      ? [`This mentions @${word}, and not @${other.name}. Did you mean @${other.name}?`]
      : [];
  });
  return [...new Set(warnings)].slice(0, MAX_WARNINGS);
}

export const outsiderWarning = ({ name }: Member): string =>
  `@${name} is not in this conversation, and was not reached. Mention them in a channel.`;

export function recipientsOf(
  directory: Directory,
  { author, channel, text, tagged, implied }: MessageToAddress,
): Recipients {
  const { words, pubkeys } = parseMentions(text);
  const keys = new Set([...tagged, ...pubkeys, ...words.flatMap((word) => directory.memberCalled(word)?.pubkey ?? [])]);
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
  const unknown = words
    .filter((word) => !directory.memberCalled(word))
    .slice(0, MAX_WARNINGS)
    .map((word) => ({ word, intended: intendedHandle(directory, word) }));
  const nonMembers = [...new Set([...keys, ...removedFromDm(directory, channel)])]
    .filter((pubkey) => !directory.member(pubkey) && !directory.token(pubkey))
    .slice(0, MAX_WARNINGS);
  return {
    mentioned: named.filter((member) => !isOutsider(member)),
    unmentioned: others(implicitRecipients()),
    outsiders,
    warnings: [
      ...unknown.map(({ word, intended }) => unknownHandleWarning(directory, word, intended)),
      ...fullNameWarnings(directory, text, words),
      ...nonMembers.map(
        (pubkey) => `${directory.displayNameOf(pubkey)} is not a member of this workspace, and was not reached.`,
      ),
      ...outsiders.map(outsiderWarning),
    ],
    missed: [
      ...unknown.flatMap(({ word, intended }) => (intended ? unknownHandleWarning(directory, word, intended) : [])),
      ...outsiders.filter(({ type }) => !isHosted || type === 'person').map(outsiderWarning),
    ],
  };
}

/** The chats that get an fyi about a post in their room, because they are not otherwise involved. */
export const fyiRecipients = (directory: Directory, channel: Channel, involved: string[]): Member[] =>
  Object.keys(isRoom(channel) ? channel.members : {})
    .flatMap((pubkey) => (involved.includes(pubkey) ? [] : (directory.member(pubkey) ?? [])))
    .filter(isChat);
