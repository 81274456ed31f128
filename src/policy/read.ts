// Who may read which channels, events and files.
import type { Channel, Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { Filter, ScopedEvent } from '../protocol/filter.ts';
import { Kind } from '../protocol/kinds.ts';

const isReadable = (channel: Channel, reader: string): boolean => !channel.private || reader in channel.members;

export function mayReadChannel(directory: Directory, reader: string, channelId: string): boolean {
  const channel = directory.channel(channelId);
  return channel !== undefined && directory.member(reader) !== undefined && isReadable(channel, reader);
}

export const readableChannels = (directory: Directory, reader: string): Channel[] =>
  directory.member(reader) ? directory.findChannels('open', `member:${reader}`, `dmMember:${reader}`) : [];

export const readableChannelsWithoutDms = (directory: Directory, reader: string): Channel[] =>
  directory.member(reader) ? directory.findChannels('open', `member:${reader}`) : [];

/**
 * An unlisted channel is open to all, but listed only for its members and for anyone who names it. The owners of its
 * agents see it too. Otherwise agents could use it as a private channel without their owners.
 */
export const isListedFor = (directory: Directory, channel: Channel, reader: string): boolean =>
  !channel.unlisted ||
  reader in channel.members ||
  [channel.creator, ...Object.keys(channel.members)].some((pubkey) => directory.agent(pubkey)?.owner === reader);

export function mayRead(directory: Directory, reader: string, { event, channel, audience }: ScopedEvent): boolean {
  const identity = directory.admitted(reader);
  if (!identity) return false;
  if (identity.type === 'host') return audience === reader;
  if (audience !== null) return audience === reader || directory.accountOf(event.pubkey) === reader;
  return channel === null || mayReadChannel(directory, reader, channel);
}

/** A file can be read by the readers of any channel where it is attached and, until it is attached, by its uploader. */
export const mayReadFile = (
  directory: Directory,
  reader: string,
  { channels, uploaders }: { channels: string[]; uploaders: string[] },
): boolean =>
  directory.member(reader) !== undefined &&
  (uploaders.includes(reader) || channels.some((channel) => mayReadChannel(directory, reader, channel)));

/** Whether a filter covers a channel that the reader may read. An unlisted channel must be asked for by id. */
export const filterCoversChannel = (directory: Directory, filter: Filter, channel: Channel, reader: string): boolean =>
  isListedFor(directory, channel, reader) ||
  filter.ids !== undefined ||
  [filter.tags.h, filter.tags.d].some((named) => named?.includes(channel.id));

/** The kinds that only their `p` and their author can read. */
export const ADDRESSED_KINDS: readonly number[] = [
  Kind.giftWrap,
  Kind.observerFrame,
  Kind.memory,
  Kind.hiddenDms,
  Kind.memberAdded,
  Kind.memberRemoved,
  Kind.agentMetrics,
];
/** The kinds that only their author can read. */
export const PERSONAL_KINDS: readonly number[] = [30179, 30300, 30350];

export const NOT_A_CHANNEL_MEMBER = 'not a channel member';

// `mayRead` alone keeps events private. The next two checks only tell a client that it asked for something forbidden,
// because an empty reply would leave it waiting.

export function checkFilterChannels(directory: Directory, reader: string, { tags: { h } }: Filter): Refusal | null {
  const allClosed = h !== undefined && h.length > 0 && !h.some((id) => mayReadChannel(directory, reader, id));
  return allClosed ? new Refusal('restricted', NOT_A_CHANNEL_MEMBER) : null;
}

export function checkFilterKinds(directory: Directory, reader: string, filter: Filter): Refusal | null {
  const { kinds } = filter;
  if (!kinds?.length || filter.ids || filter.tags.h?.length === 1) return null;
  const onlySelf = (keys: string[] | undefined): boolean =>
    keys !== undefined && keys.length > 0 && keys.every((key) => directory.accountOf(key) === reader);
  if (kinds.includes(Kind.memory) && !onlySelf(filter.authors) && !onlySelf(filter.tags.p)) {
    return new Refusal('restricted', 'agent-engram reads require authors=[self] or #p=[self]');
  }
  if (kinds.some((kind) => kind !== Kind.memory && ADDRESSED_KINDS.includes(kind)) && !onlySelf(filter.tags.p)) {
    return new Refusal('restricted', 'p-gated events require #p matching your pubkey');
  }
  if (kinds.every((kind) => PERSONAL_KINDS.includes(kind)) && !onlySelf(filter.authors)) {
    return new Refusal('restricted', 'author-only kinds require authors=[self]');
  }
  return null;
}
