// What a heartbeat and its reply say about a host's terminal chats. Each has the full state, so either can safely be
// lost or repeated.
import { z } from 'zod';
import { MAX_TOOL_LENGTH } from './activity.ts';
import { respondToSchema } from './agent-settings.ts';
import { purposeSchema } from './delivery.ts';
import { eventSchema, hex64 } from './event.ts';
import { fileLeaseSchema } from './file-leases.ts';
import { elapsedMsSchema } from './host-reports.ts';
import {
  autonomySchema,
  chatActivitySchema,
  harnessSchema,
  MAX_ROOMS,
  roomSchema,
  sessionSchema,
} from './terminal-chats.ts';

const rooms = z.array(roomSchema).max(MAX_ROOMS);
const deliveries = z.array(hex64);

/** A chat's request to join, or to change its details. It is sent until a reply confirms it. */
const joining = z.object({
  /** The chat's own signed kind 0, with the handle that it wants and its owner's auth tag. */
  profile: eventSchema,
  /** If the handle is taken, refuse the request instead of adding a suffix. */
  exactName: z.boolean(),
  session: sessionSchema,
  /** Null for a chat that joined by hand. */
  harness: harnessSchema.nullable(),
  repo: z.string().max(200),
  autonomy: autonomySchema,
  respondTo: respondToSchema,
  joins: rooms,
  leaves: rooms,
  /** Duplicates of this chat, whose rooms and unread messages it takes over. */
  duplicates: z.array(hex64),
});
export type JoinRequest = z.infer<typeof joining>;

export const chatReportSchema = z.object({
  agent: hex64,
  joining: joining.nullable(),
  pid: z.int().nullable(),
  activity: chatActivitySchema,
  /** Whether the host can start a turn in this chat. */
  wakes: z.boolean(),
  /** Time since the chat's last event. */
  quietMs: elapsedMsSchema,
  /** The running tool, or the one that awaits permission. */
  tool: z.string().max(MAX_TOOL_LENGTH).nullable(),
  offered: deliveries,
  fetched: deliveries,
  /** Asks that the chat fetched, was reminded of, and still left open. */
  dropped: deliveries,
  /** Asks that failed the host's own check of the author and the origin. */
  declined: z.array(z.object({ delivery: hex64, detail: z.string().max(1000) })),
  /** The asks that the chat is working on, as far as its host knows. */
  taken: deliveries,
});
export type ChatReport = z.infer<typeof chatReportSchema>;

const deliveryRef = z.object({ id: hex64, from: z.string() });
export type DeliveryRef = z.infer<typeof deliveryRef>;

/** `room` is null if the message came from a DM, or from a channel that is not one of the chat's rooms. */
const unread = deliveryRef.extend({ purpose: purposeSchema, room: z.string().nullable() });
export type UnreadDelivery = z.infer<typeof unread>;

const chatUpdateSchema = z.object({
  agent: hex64,
  name: z.string(),
  rooms: z.array(z.string()),
  /** The level after applying its rooms' caps. */
  autonomy: autonomySchema,
  unread: z.array(unread),
  /** The asks that the chat has fetched and that wait only for its answer. */
  owed: z.array(deliveryRef),
  /** The asks that the host reported as in progress, but that have been cancelled. */
  cancelled: z.array(deliveryRef),
  /** The file leases in the chat's repository: its own, and any that it could conflict with. */
  leases: z.array(fileLeaseSchema),
});
export type ChatUpdate = z.infer<typeof chatUpdateSchema>;

export const chatsReplySchema = z.object({
  /** A chat that is missing here is no longer a member: its owner has removed it. */
  present: z.array(chatUpdateSchema),
  refused: z.array(z.object({ agent: hex64, why: z.string() })),
});
export type ChatsReply = z.infer<typeof chatsReplySchema>;
