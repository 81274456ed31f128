// Huddles: their events and the frames of the audio socket. The formats are Buzz's.
import { z } from 'zod';
import { eventSchema, type Template } from './event.ts';

/** Builds an event of any huddle kind. `channel` is where the huddle is held, and `huddle` is the id of its stream. */
export const huddleEvent = (kind: number, channel: string, huddle: string, about?: string): Template => ({
  kind,
  tags: [['h', channel], ...(about ? [['p', about]] : [])],
  content: JSON.stringify({ ephemeral_channel_id: huddle }),
});

export const audioPath = (huddle: string): string => `/huddle/${huddle}/audio`;

export const huddleAt = (path: string): string | undefined => /^\/huddle\/([^/?]+)\/audio(\?|$)/.exec(path)?.[1];

export const authFrameSchema = z.object({
  type: z.literal('auth'),
  event: eventSchema,
  parent_channel_id: z.string().nullish(),
  protocol_version: z.int().min(1).max(3).default(1),
});
export type AuthFrame = z.infer<typeof authFrameSchema>;

export const muteFrameSchema = z.object({ type: z.literal('mute'), muted: z.boolean() });

export type ClientFrame = AuthFrame | z.infer<typeof muteFrameSchema>;

export interface PeerView {
  pubkey: string;
  /** The first byte of each audio frame from this peer. */
  peer_index: number;
  muted: boolean;
}

export type RelayFrame =
  | { type: 'challenge'; challenge: string }
  | ({ type: 'joined' | 'left' | 'muted'; peers: PeerView[] } & PeerView)
  | { type: 'error'; message: string; code: string };
