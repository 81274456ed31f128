// The directory's records of channels, DMs and huddles.
import type { ChannelRole } from './shapes.ts';
import { SOLO_LABEL } from './templates.ts';
import type { Autonomy } from './terminal-chats.ts';

export interface Channel {
  id: string;
  name: string;
  type: 'stream' | 'forum' | 'workflow' | 'dm';
  private: boolean;
  unlisted: boolean;
  /** Whether newcomers and added agents join it. */
  autoJoin: boolean;
  archived: boolean;
  deleted: boolean;
  labels: string[];
  joinRole: 'member' | 'guest';
  creator: string;
  createdAt: number;
  about: string | null;
  topic: string | null;
  purpose: string | null;
  ttl: number | null;
  members: Record<string, ChannelRole>;
  /** The members who have hidden this DM. */
  hiddenBy: string[];
  /** The highest autonomy level for chats in this room. */
  cap?: Autonomy;
  huddle?: HuddleStream['huddle'];
  /** The token whose asks this Solo chat holds. */
  token?: string;
}

/** The private channel that represents a huddle while the huddle lasts. */
export interface HuddleStream extends Channel {
  huddle: {
    /** The channel or DM in which the huddle is held. */
    parent: string;
    /** The relay created this stream for the huddle, so it has no text to show or to keep. */
    isAudioOnly: boolean;
    startedAt: number;
    /** The current participants, each with the id of their seat. */
    seats: Record<string, string>;
    /** The relay node and the protocol version of the first participant to join. */
    servedBy: { node: string; version: number } | null;
  };
}

export const isHuddle = (channel: Channel): channel is HuddleStream => channel.huddle !== undefined;

export const isSolo = (channel: Channel): boolean => channel.private && channel.labels.includes(SOLO_LABEL);
