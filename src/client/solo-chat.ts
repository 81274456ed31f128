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
  const channels = await wilco.call('channels.list', {});
  const found = findSoloChat(channels, wilco.pubkey, members);
  if (found) return found.id;
  // An earlier one may have had its members changed, and still has the name.
  const wanted = `${name}+${other.name}`;
  const namesakes = channels.filter((channel) => channel.name.replace(/\.\d+$/, '') === wanted).length;
  return (await wilco.createChannel(namesakes > 0 ? `${wanted}.${namesakes + 1}` : wanted, { solo: true, members })).id;
}
