import { type Channel, type Directory, isSolo } from '../../protocol/directory.ts';
import type { ChannelView } from '../../protocol/shapes.ts';

/** A channel as operations return it. A DM is named after its members other than the viewer. */
export function channelView(directory: Directory, channel: Channel, viewer: string): ChannelView {
  const { id, archived, topic, creator, cap } = channel;
  const pubkeys = Object.keys(channel.members);
  const others = pubkeys.filter((pubkey) => pubkey !== viewer).map((pubkey) => `@${directory.nameOf(pubkey)}`);
  return {
    id,
    name: channel.type === 'dm' ? others.join(',') : channel.name,
    type: channel.type === 'dm' ? 'dm' : isSolo(channel) ? 'solo' : 'stream',
    members: pubkeys.map((pubkey) => directory.nameOf(pubkey)),
    pubkeys,
    private: channel.private,
    archived,
    topic,
    creator,
    cap,
  };
}
