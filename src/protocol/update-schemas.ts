// The shapes of live updates. Clients import only their types, which keeps the web app's first script small.

import { z } from 'zod';
import { limits } from './limits.ts';
import { inboxOperations } from './operations/inbox.ts';
import { unreadSchema } from './operations/posts.ts';
import { agentSchema, channelSchema, memberSchema } from './shapes.ts';

/** What is fetched on demand. An update only says that it has changed, and gives the id that is noted here. */
const topicSchema = z.enum([
  /** A channel's id. */
  'channel',
  'posts',
  'huddles',
  /** A channel's id, if retention has deleted some of its posts. No event in the log shows that. */
  'removedPosts',
  /** A message's id, if its text or one of its deliveries has changed. */
  'message',
  'delivery',
  'task',
  'workflow',
  /** An agent's key, if it has become able or unable to work, or answers other people. */
  'availability',
  /** These have no ids. */
  'memory',
  'seenTasks',
  'keys',
  'hosts',
  'tokens',
  'invites',
  'notifiers',
  'audit',
  'retention',
]);
export type Topic = z.infer<typeof topicSchema>;

const itemSchemas = {
  members: memberSchema,
  agents: agentSchema,
  channels: channelSchema.extend({ createdAt: z.number() }),
  unread: unreadSchema,
};
export type ListName = keyof typeof itemSchemas;
export type Items = { [Name in ListName]: z.infer<(typeof itemSchemas)[Name]> };

const listChange = <Item extends z.ZodType>(item: Item) =>
  z
    .object({
      put: z.array(item),
      remove: z.union([z.array(z.string()), z.literal('others')]).describe('Keys, or all that are not in `put`.'),
    })
    .optional();

/** Each member's updates are numbered by themselves, so the numbers tell nothing of what others do. */
const cursorSchema = z.object({ stream: z.string().max(64), seq: z.int().nonnegative() });
export type Cursor = z.infer<typeof cursorSchema>;

export const updateSchema = z.strictObject({
  cursor: cursorSchema,
  members: listChange(itemSchemas.members),
  agents: listChange(itemSchemas.agents),
  channels: listChange(itemSchemas.channels),
  unread: listChange(itemSchemas.unread),
  needs: inboxOperations.needs.output.nullable().optional().describe('Null if the relay could not load it.'),
  changed: z.union([z.partialRecord(topicSchema, z.array(z.string())), z.literal('everything')]).optional(),
});
export type Update = z.infer<typeof updateSchema>;

export const updatesRequestSchema = z.object({
  after: cursorSchema.optional(),
  digests: z
    .partialRecord(z.object(itemSchemas).keyof(), z.string().max(64))
    .default({})
    .describe(
      'Of the lists that the client has. If the relay cannot continue from `after`, it sends those that differ.',
    ),
  channels: z
    .array(z.string().max(64))
    .max(limits.followedChannels)
    .default([])
    .describe('Unlisted channels to follow.'),
});
export type UpdatesRequest = z.output<typeof updatesRequestSchema>;
