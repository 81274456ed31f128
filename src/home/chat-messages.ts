// The messages about terminal chats that pass over the host's local socket.

import { z } from 'zod';
import type { DeliveryRef } from '../protocol/chat-reports.ts';
import type { Purpose, State } from '../protocol/delivery.ts';
import type { ExternalSource } from '../protocol/external.ts';
import { handleSchema } from '../protocol/handles.ts';
import type { MessageView } from '../protocol/shapes.ts';
import {
  type Autonomy,
  autonomySchema,
  type ChatActivity,
  type Harness,
  harnessSchema,
  MAX_ROOMS,
  roomSchema,
  sessionSchema,
} from '../protocol/terminal-chats.ts';
import type { LocalFile } from './attachments.ts';

export const hookRequestSchema = z.object({
  harness: harnessSchema,
  /** Whether the hook runs in the background, waiting to wake the chat. */
  wait: z.boolean(),
  /** The hook's own process id. */
  pid: z.int().positive(),
  env: z.record(z.string(), z.string()),
  payload: z.unknown(),
});
export type HookRequest = z.infer<typeof hookRequestSchema>;

/** The hook's output and exit code. */
export interface HookOutput {
  stdout: string;
  stderr: string;
  code: 0 | 2;
}

const rooms = z.array(roomSchema).max(MAX_ROOMS / 2);

const changes = {
  name: handleSchema.optional(),
  autonomy: autonomySchema.optional(),
  joins: rooms.default([]),
  leaves: rooms.default([]),
};

export const chatCommandSchema = z.discriminatedUnion('type', [
  /** Joining with a known key resumes that chat. `pid` is the harness's process, if its variables give it. */
  z.object({
    type: z.literal('join'),
    key: z.string().min(1).max(200),
    cwd: z.string(),
    pid: z.int().optional(),
    ...changes,
  }),
  z.object({ type: z.literal('change'), session: sessionSchema, ...changes }),
  z.object({ type: z.literal('leave'), session: sessionSchema }),
  z.object({ type: z.literal('merge'), session: sessionSchema, doubles: z.array(sessionSchema) }),
  z.object({ type: z.literal('list') }),
]);
export type ChatCommand = z.input<typeof chatCommandSchema>;

export interface JoinedChat {
  session: string;
  name: string;
  rooms: string[];
  autonomy: Autonomy;
  warnings: string[];
}

/** A chat as its host sees it. Times are Unix milliseconds, and counts begin at the host's start. */
export interface ChatStatus extends Omit<JoinedChat, 'warnings'> {
  harness: Harness | null;
  keys: string[];
  pid: number | null;
  root: string;
  joinedAt: number;
  /** The autonomy that the chat asked for, before any room's cap. */
  asked: Autonomy;
  activity: ChatActivity;
  wakes: boolean;
  lastSeen: number;
  seen: { prompts: number; tools: number; calls: number };
  /** Why the relay refuses the chat, or why the last attempt to wake it failed. */
  trouble: string | null;
}

export interface ChatResults {
  join: JoinedChat;
  change: JoinedChat;
  leave: JoinedChat;
  merge: JoinedChat;
  list: ChatStatus[];
}

export interface ReceivedMessage extends MessageView {
  files: LocalFile[];
  delivery: string;
  purpose: Purpose;
  /** If its chain began with text that nobody signed: where that text came from. */
  external: ExternalSource | null;
  /** The name of the message's channel. */
  room: string;
  /** For a result: the ask's status. If there is no answer, this message is the ask itself. */
  outcome: { to: string; state: State; explanation: string } | null;
}

export interface ChatInbox {
  session: string;
  name: string;
  rooms: string[];
  messages: ReceivedMessage[];
  /** How many more messages are unread. */
  more: number;
  /** Asks that were fetched before, and are still to be answered. */
  open: DeliveryRef[];
  everDelivered: boolean;
}

/** Gives enough detail to distinguish "nothing new" from "in the wrong rooms". */
export function describeEmptyInbox({ name, rooms, everDelivered }: ChatInbox): string {
  const history = everDelivered
    ? 'Every message delivered to it has been read.'
    : 'Nothing has ever been delivered to it.';
  return `No unread messages. ${name} is in ${rooms.join(', ') || 'no room'}. ${history}`;
}
