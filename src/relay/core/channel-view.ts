import { type Channel, type Directory, isSolo } from '../../protocol/directory.ts';
import { namesOf } from '../../protocol/display-names.ts';
import type { ChannelView } from '../../protocol/shapes.ts';

/** A channel as operations return it. A DM is named after its members other than the viewer. */
export function channelView(directory: Directory, channel: Channel, viewer: string): ChannelView {
  const { id, archived, topic, creator, cap } = channel;
  const pubkeys = Object.keys(channel.members);
  const { members, displayNames } = namesOf(directory, { members: pubkeys });
  const nameWith = (names: string[]): string =>
    channel.type === 'dm'
      ? names.flatMap((name, at) => (pubkeys[at] === viewer ? [] : `@${name}`)).join(',')
      : channel.name;
  return {
    id,
    name: nameWith(members),
    type: channel.type === 'dm' ? 'dm' : isSolo(channel) ? 'solo' : 'stream',
    members,
    pubkeys: pubkeys.map((account) => directory.currentKey(account)),
    private: channel.private,
    archived,
    topic,
    creator: directory.currentKey(creator),
    cap,
    ...(channel.token && { token: directory.displayNameOf(channel.token) }),
    ...(displayNames && { displayNames: { ...displayNames, name: nameWith(displayNames.members) } }),
  };
}
