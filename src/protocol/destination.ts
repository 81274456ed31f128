// Where an agent's answer goes.

import type { Member } from './directory.ts';
import type { ChannelView } from './shapes.ts';

/** The request's own thread, or a Solo chat of the agent, the sender and the owner. */
export type Destination = 'thread' | 'solo';

const hasExactly = ({ pubkeys }: Pick<ChannelView, 'pubkeys'>, members: string[]): boolean =>
  pubkeys.every((pubkey) => members.includes(pubkey)) && members.every((member) => pubkeys.includes(member));

/** The DM rule: an agent writes only in the DM with its owner, so that the owner can read everything that it says. */
export function destinationOf(
  channel: Pick<ChannelView, 'type' | 'pubkeys'>,
  agent: string,
  owner: string,
): Destination {
  return channel.type !== 'dm' || hasExactly(channel, [agent, owner]) ? 'thread' : 'solo';
}

/** An agent uses only a Solo chat that it created itself, because any other creator could add more members. */
export function findSoloChat<Channel extends Pick<ChannelView, 'type' | 'archived' | 'creator' | 'pubkeys'>>(
  channels: Channel[],
  agent: string,
  others: string[],
): Channel | undefined {
  return channels.find(
    (channel) =>
      channel.type === 'solo' &&
      !channel.archived &&
      channel.creator === agent &&
      hasExactly(channel, [agent, ...others]),
  );
}

/** Whether the DM rule forbids this member to write in a DM of these keys. */
export const breaksDmRule = (actor: Member, pubkeys: string[]): boolean =>
  actor.type === 'agent' && !hasExactly({ pubkeys }, [actor.pubkey, actor.owner]);
