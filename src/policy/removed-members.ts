// Messages that are, or were, meant for someone who has been removed.
import type { Channel, Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { parseMentions } from '../protocol/mentions.ts';
import type { PolicyResult } from './refusals.ts';

/** The handles in a text that meant a removed member. `tagged` has the keys that the message was addressed to. */
export function findRemovedMentions(directory: Directory, tagged: string[], text: string): string[] {
  const removed = tagged.filter((pubkey) => directory.wasRemoved(pubkey)).map((pubkey) => directory.nameOf(pubkey));
  if (removed.length === 0) return [];
  // A reply tags the author that it replies to, and may mention the newcomer who has that handle.
  const present = tagged.flatMap((pubkey) => directory.member(directory.accountOf(pubkey))?.name ?? []);
  return parseMentions(text).words.filter((word) => removed.includes(word) && !present.includes(word));
}

export const removedFromDm = (directory: Directory, { type, members }: Channel): string[] =>
  type === 'dm' ? Object.keys(members).filter((pubkey) => directory.wasRemoved(pubkey)) : [];

/** Refuses a message in a DM whose other members have all been removed. */
export function checkDmHasReader(directory: Directory, channel: Channel): PolicyResult {
  const removed = removedFromDm(directory, channel).map((pubkey) => directory.nameOf(pubkey));
  if (removed.length === 0 || removed.length < Object.keys(channel.members).length - 1) return null;
  const who = `${removed.join(' and ')} ${removed.length === 1 ? 'was' : 'were'}`;
  return new Refusal('invalid', `not sent: ${who} removed from this workspace`, 'You can still read this DM.');
}
