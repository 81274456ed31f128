// Finds a channel `x` next to a room `shared:x`. They are easy to confuse, since a room name with no prefix means
// `shared:`.

import { shellQuote } from '../../../protocol/explain.ts';
import type { ChannelView, MemberView } from '../../../protocol/shapes.ts';
import { isRoom } from '../../../protocol/terminal-chats.ts';
import { type Check, type Finding, info, warning } from '../check.ts';

interface RoomsData {
  channels: ChannelView[];
  /** The user's own terminal chats. */
  chats: MemberView[];
}

function splitFinding(channel: ChannelView, room: ChannelView, chats: MemberView[]): Finding {
  const problem = `#${channel.name} and ${room.name} are separate channels, so messages posted in one do not appear in the other.`;
  const onlyInChannel = chats.filter(
    ({ pubkey }) => channel.pubkeys.includes(pubkey) && !room.pubkeys.includes(pubkey),
  );
  const archive = `\`wilco channels archive ${shellQuote(channel.name)}\``;
  if (onlyInChannel.length === 0) return info('room.split', problem, `If you need only one, run ${archive}.`);
  const joins = onlyInChannel.map(({ session }) => `\`wilco join --session ${session} --room ${room.name}\``);
  const message = `${problem} Only in #${channel.name}: ${onlyInChannel.map(({ name }) => name).join(', ')}.`;
  return warning('room.split', message, `Run ${joins.join(' and ')}. If you need only one, also run ${archive}.`);
}

export const roomsCheck: Check<RoomsData> = {
  name: 'rooms',
  async gather(context) {
    const person = await context.asPerson();
    if (!person) return null;
    const [channels, members] = await Promise.all([person.call('channels.list', {}), person.call('who', {})]);
    return {
      channels: channels.filter(({ type, archived }) => type === 'stream' && !archived),
      chats: members.filter(({ session, owner }) => session !== undefined && owner === person.me.name),
    };
  },
  evaluate: ({ channels, chats }) =>
    channels
      .filter(isRoom)
      .flatMap((room) =>
        channels
          .filter(({ name }) => `shared:${name}`.toLowerCase() === room.name.toLowerCase())
          .map((channel) => splitFinding(channel, room, chats)),
      ),
};
