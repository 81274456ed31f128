import { findSoloChat } from '../protocol/destination.ts';
import type { Wilco } from './wilco.ts';

export interface Author {
  name: string;
  owner: string;
  /** A client that acts as the agent. */
  wilco: Wilco;
}

/** The id of the Solo chat of the author, its owner and one other, which is made if there is none. */
export async function soloChat(
  { name, owner, wilco }: Author,
  other: { name: string; pubkey: string },
): Promise<string> {
  const members = [other.pubkey, owner];
  const found = findSoloChat(await wilco.call('channels.list', {}), wilco.pubkey, members);
  return (found ?? (await wilco.createChannel(`${name}+${other.name}`, { solo: true, members }))).id;
}
