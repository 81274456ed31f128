// What a heartbeat and its reply say about a host's chats. Each says all of it, so either can be lost or repeated.
import { z } from 'zod';
import { TOOL_LENGTH } from './activity.ts';
import { purposeSchema } from './delivery.ts';
import { eventSchema, hex64 } from './event.ts';
import { fileLeaseSchema } from './file-leases.ts';
import { respondToSchema } from './shapes.ts';
import {
  autonomySchema,
  chatActivitySchema,
  harnessSchema,
  MOST_ROOMS,
  roomSchema,
  sessionSchema,
} from './terminal-chats.ts';

const rooms = z.array(roomSchema).max(MOST_ROOMS);
const deliveries = z.array(hex64);

/** How a chat wants to be known. It is sent until a reply confirms it. */
const joining = z.object({
  /** Its kind 0, signed by it, with the handle that it wants and its owner's auth tag. */
  profile: eventSchema,
  /** Whether a handle that is taken is refused, and not given a suffix. */
  exactName: z.boolean(),
  session: sessionSchema,
  /** Null for a chat that joined by hand. */
  harness: harnessSchema.nullable(),
  repo: z.string().max(200),
  autonomy: autonomySchema,
  respondTo: respondToSchema,
  joins: rooms,
  leaves: rooms,
  /** Its duplicates, whose rooms and unread messages it takes over. */
  duplicates: z.array(hex64),
});
export type Joining = z.infer<typeof joining>;

export const chatReportSchema = z.object({
  agent: hex64,
  joining: joining.nullable(),
  pid: z.int().nullable(),
  activity: chatActivitySchema,
  /** Whether its host has a way to start a turn in it. */
  wakes: z.boolean(),
  /** Time since its last event. */
  quietMs: z.number().nonnegative(),
  /** The running tool, or the one that awaits permission. */
  tool: z.string().max(TOOL_LENGTH).nullable(),
  offered: deliveries,
  fetched: deliveries,
  /** Asks that it fetched, was reminded of, and left open all the same. */
  dropped: deliveries,
  /** What the host's own check of the author and the origin refused. */
  declined: z.array(z.object({ delivery: hex64, detail: z.string().max(1000) })),
  /** The asks that it is working on, as far as its host knows. */
  taken: deliveries,
});
export type ChatReport = z.infer<typeof chatReportSchema>;

const item = z.object({ id: hex64, from: z.string() });
export type Item = z.infer<typeof item>;

/** `room` is null where it came by a DM or another channel that is none of the chat's rooms. */
const unread = item.extend({ purpose: purposeSchema, room: z.string().nullable() });
export type Unread = z.infer<typeof unread>;

const chatNewsSchema = z.object({
  agent: hex64,
  name: z.string(),
  rooms: z.array(z.string()),
  /** After its rooms' caps. */
  autonomy: autonomySchema,
  unread: z.array(unread),
  /** The asks that it has fetched and that wait for nothing but its answer. */
  owed: z.array(item),
  /** Those of `taken` that have been called off. */
  cancelled: z.array(item),
  /** In its repository: its own, and those that it would contend with. */
  leases: z.array(fileLeaseSchema),
});
export type ChatNews = z.infer<typeof chatNewsSchema>;

export const chatsReplySchema = z.object({
  /** A chat that is left out is no member: its owner has removed it. */
  present: z.array(chatNewsSchema),
  refused: z.array(z.object({ agent: hex64, why: z.string() })),
});
export type ChatsReply = z.infer<typeof chatsReplySchema>;
