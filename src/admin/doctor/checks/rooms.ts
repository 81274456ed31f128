// A room's name with no prefix means `shared:`, but a channel can have the bare name too.

import { shellWord } from '../../../protocol/explain.ts';
import type { ChannelView, MemberView } from '../../../protocol/shapes.ts';
import { isRoom } from '../../../protocol/terminal-chats.ts';
import { type Check, type Finding, info, warning } from '../check.ts';

interface Facts {
  channels: ChannelView[];
  /** One's own chats. */
  chats: MemberView[];
}

function judgePair(bare: ChannelView, room: ChannelView, chats: MemberView[]): Finding {
  const apart = `#${bare.name} and ${room.name} are two channels, and what is posted in one is not in the other.`;
  const strays = chats.filter(({ pubkey }) => bare.pubkeys.includes(pubkey) && !room.pubkeys.includes(pubkey));
  const archive = `\`wilco channels archive ${shellWord(bare.name)}\``;
  if (strays.length === 0) return info('room.split', apart, `If only one is meant, run ${archive}.`);
  const joins = strays.map(({ session }) => `\`wilco join --session ${session} --room ${room.name}\``);
  const message = `${apart} Only in #${bare.name}: ${strays.map(({ name }) => name).join(', ')}.`;
  return warning('room.split', message, `Run ${joins.join(' and ')}. If only one is meant, also ${archive}.`);
}

export const rooms: Check<Facts> = {
  name: 'rooms',
  async gather(scene) {
    const person = await scene.asPerson();
    if (!person) return null;
    const [channels, members] = await Promise.all([person.call('channels.list', {}), person.call('who', {})]);
    return {
      channels: channels.filter(({ type, archived }) => type === 'stream' && !archived),
      chats: members.filter(({ session, owner }) => session !== undefined && owner === person.me.name),
    };
  },
  judge: ({ channels, chats }) =>
    channels
      .filter(isRoom)
      .flatMap((room) =>
        channels
          .filter(({ name }) => `shared:${name}`.toLowerCase() === room.name.toLowerCase())
          .map((bare) => judgePair(bare, room, chats)),
      ),
};
