import type { Channel, Directory } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { derivedChannelId, foundChannel } from './changes.ts';
import type { Desk } from '../../core/transaction.ts';
import { channelOf, type Handlers, type Outcome, peopleOf, type Write } from '../../core/handler.ts';

/** There is one DM for each set of members. */
export function findDm(directory: Directory, pubkeys: string[]): Channel | undefined {
  const wanted = new Set(pubkeys);
  const isIt = ({ type, members }: Channel): boolean =>
    type === 'dm' && Object.keys(members).length === wanted.size && pubkeys.every((pubkey) => pubkey in members);
  return directory.liveChannels().find(isIt);
}

/** The DM of these members, which is made if there is none. */
export function foundDm(desk: Desk, creator: string, others: string[], seed: string): Channel {
  const members = Object.fromEntries([creator, ...others].map((pubkey) => [pubkey, 'member' as const]));
  const dm = { id: derivedChannelId(seed), name: 'dm', type: 'dm' as const, private: true, creator, members };
  return findDm(desk.directory, Object.keys(members)) ?? foundChannel(desk, dm);
}

function setHidden(desk: Desk, channel: Channel, viewer: string, hidden: boolean): void {
  if (channel.hiddenBy.includes(viewer) === hidden) return;
  desk.putChannel({
    ...channel,
    hiddenBy: hidden ? [...channel.hiddenBy, viewer] : channel.hiddenBy.filter((key) => key !== viewer),
  });
  const hiddenDms = desk.directory
    .liveChannels()
    .flatMap(({ id, hiddenBy }) => (hiddenBy.includes(viewer) ? [['h', id]] : []));
  desk.issue(
    { kind: Kind.hiddenDms, tags: [['d', viewer], ['p', viewer], ...hiddenDms], content: '' },
    { audience: viewer },
  );
}

function open({ desk, event, actor, store }: Write, others: string[]): Outcome {
  const pubkeys = [...new Set([actor, ...others])];
  const stranger = pubkeys.find((pubkey) => !desk.directory.member(pubkey));
  if (stranger) throw new Refusal('invalid', `${stranger} is not a relay member`);
  if (pubkeys.length < 2 || pubkeys.length > limits.dmMembers) {
    throw new Refusal('invalid', `a DM is between you and 1 to ${limits.dmMembers - 1} others`);
  }
  const existing = findDm(desk.directory, pubkeys);
  const { id } = foundDm(desk, actor, others, `${event.sig}:${desk.now}`);
  store({ channel: id });
  if (existing) setHidden(desk, existing, actor, false);
  return { reply: `response:${JSON.stringify({ channel_id: id, created: !existing })}` };
}

export const dmHandlers: Handlers = {
  [Kind.openDm]: (write) => {
    const others = peopleOf(write.event, 1, limits.dmMembers);
    return { act: { type: 'openDm', others }, apply: () => open(write, others) };
  },
  [Kind.widenDm]: (write) => {
    const channel = channelOf(write.event);
    const added = peopleOf(write.event, 1, limits.dmMembers);
    return {
      act: { type: 'widenDm', channel, added },
      apply: () => open(write, [...Object.keys(write.desk.channel(channel).members), ...added]),
    };
  },
  [Kind.hideDm]: ({ desk, event, actor, store }) => {
    const channel = channelOf(event);
    return {
      act: { type: 'hideDm', channel },
      apply() {
        store({ audience: actor });
        setHidden(desk, desk.channel(channel), actor, true);
        return undefined;
      },
    };
  },
};
