import { type Destination, destinationOf, findSoloChat } from '../protocol/destination.ts';
import type { ChannelView } from '../protocol/shapes.ts';
import type { Wilco } from './wilco.ts';

export interface Author {
  name: string;
  owner: string;
  /** The owner's other keys, by which a turn that began before a change of key may show them. */
  ownerKeys?: string[];
  /** A client that acts as the agent. */
  wilco: Wilco;
}

export function destinationFor(
  { owner, ownerKeys = [], wilco }: Author,
  channel: Pick<ChannelView, 'type' | 'pubkeys'>,
): Destination {
  return destinationOf(channel, wilco.pubkey, channel.pubkeys.find((key) => ownerKeys.includes(key)) ?? owner);
}

/** Finds or creates the Solo chat of the agent, its owner and one other member, and returns its id. */
export async function getOrCreateSoloChat(
  { name, owner, wilco }: Author,
  other: { name: string; pubkey: string },
): Promise<string> {
  const members = [other.pubkey, owner];
  const channels = await wilco.call('channels.list', {});
  const found = findSoloChat(channels, wilco.pubkey, members);
  if (found) return found.id;
  // Channels list people by their current keys, and either key may have been replaced since the ask.
  const current = await Promise.all(
    members.map(async (key) => (await wilco.call('members.get', { name: key })).pubkey),
  );
  const foundByCurrentKeys = findSoloChat(channels, wilco.pubkey, current);
  if (foundByCurrentKeys) return foundByCurrentKeys.id;
  // An earlier Solo chat whose members have changed may still have this name.
  const wanted = `${name}+${other.name}`;
  const sameNameCount = channels.filter((channel) => channel.name.replace(/\.\d+$/, '') === wanted).length;
  return (
    await wilco.createChannel(sameNameCount > 0 ? `${wanted}.${sameNameCount + 1}` : wanted, { solo: true, members })
  ).id;
}
