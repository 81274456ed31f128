import { findSoloChat } from '../protocol/destination.ts';
import type { Wilco } from './wilco.ts';

export interface Author {
  name: string;
  owner: string;
  /** A client that acts as the agent. */
  wilco: Wilco;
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
  // An earlier Solo chat whose members have changed may still have this name.
  const wanted = `${name}+${other.name}`;
  const sameNameCount = channels.filter((channel) => channel.name.replace(/\.\d+$/, '') === wanted).length;
  return (
    await wilco.createChannel(sameNameCount > 0 ? `${wanted}.${sameNameCount + 1}` : wanted, { solo: true, members })
  ).id;
}
