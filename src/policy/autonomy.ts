// How far Wilco may go to get a chat's attention.

import type { Channel, Chat, Directory } from '../protocol/directory.ts';
import { type Autonomy, FULL_AUTONOMY, isRoom, lowestAutonomy } from '../protocol/terminal-chats.ts';

export const roomsOf = (directory: Directory, pubkey: string): Channel[] =>
  directory.findChannels(`member:${pubkey}`).filter((channel) => !channel.archived && isRoom(channel));

/** The level that the chat asked for, lowered to the lowest cap among its rooms. */
export const autonomyOf = (directory: Directory, { pubkey, chat }: Chat): Autonomy =>
  lowestAutonomy(chat.autonomy, ...roomsOf(directory, pubkey).map(({ cap }) => cap ?? FULL_AUTONOMY));
