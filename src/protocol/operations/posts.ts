// The operations behind a chat window: pages of posts, and what a person has read.

import { z } from 'zod';
import { displayNames } from '../display-names.ts';
import { hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { messageSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

const postSchema = messageSchema.extend({
  deleted: z.boolean().describe('A deleted root stays, with no text, while it has replies.'),
  fix: z.string().nullable().describe('For a notice: the end of its text, which says what to do.'),
  reactions: z.array(
    z.object({
      emoji: z.string(),
      from: z.array(z.string()).describe('Handles.'),
      displayNames,
      mine: hex64.nullable().describe('The id of your own reaction. Delete that event to remove the reaction.'),
    }),
  ),
  replies: z
    .object({
      count: z.int(),
      notices: z.int(),
      from: z.array(z.string()),
      lastAt: z.number(),
      lastSeq: z.int(),
      displayNames,
    })
    .nullable()
    .describe("For a thread's root. Notices count only in `notices`, not in the other fields."),
  answers: z.array(messageSchema).describe("For a thread's root: the agents' answers to it, here or in a Solo chat."),
});
/** A message, with all that is shown around it. */
export type Post = z.infer<typeof postSchema>;

export const unreadSchema = z.object({
  channel: z.string(),
  readUpTo: z.int().nullable().describe('A sequence number. Null until the channel is first read.'),
  unread: z.int().describe(`Others' messages at the top level since then, up to ${limits.unreadCount}.`),
  mentions: z
    .int()
    .describe(`Unread messages addressed to you, at the top level and in threads, up to ${limits.unreadCount}.`),
  threads: z
    .array(z.object({ id: hex64, mentions: z.int() }))
    .describe('The threads with unread replies, if those mention you or you wrote there recently.'),
});
export type Unread = z.infer<typeof unreadSchema>;

const channel = ref.describe('A name or an id.');
const place = z.object({ channel, thread: hex64.optional().describe("A root's id. Without it, the top level.") });
const seq = z.int().nonnegative();
const pageSize = z.int().min(0).max(200);
const head = z.int().describe('Call posts.changes with this sequence number to miss nothing.');

export const postOperations = {
  'posts.list': {
    summary: "Get a page of a channel's top-level posts, or of a thread, oldest first.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: place.extend({
      around: seq.optional().describe('A sequence number. Without it, the newest.'),
      before: pageSize.default(50).describe('How many up to and including it.'),
      after: pageSize.default(0).describe('How many after it.'),
    }),
    output: z.object({ posts: z.array(postSchema), hasOlder: z.boolean(), hasNewer: z.boolean(), head }),
  },
  'posts.changes': {
    summary: 'List the posts in a channel or a thread that were added, changed or deleted since a sequence number.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: place.extend({ afterSeq: seq }),
    output: z.object({
      posts: z.array(postSchema),
      deleted: z.array(hex64),
      head,
      more: z.boolean().describe('Whether there are more changes to fetch right away.'),
    }),
  },
  'unread.list': {
    summary: 'Count your unread messages in each channel that you are in or were mentioned in.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(unreadSchema),
  },
  'unread.mark': {
    summary: 'Move your read position. Like `seen`, this acks the messages that it marks as read.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: place.extend({
      upTo: seq,
      back: z.boolean().default(false).describe('Allow moving back, to mark messages as unread.'),
    }),
    output: empty,
  },
} as const satisfies Record<string, Operation>;
