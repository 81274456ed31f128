// Live updates: what has changed for one member. They are for Wilco's own front ends, and may change freely.
import { z } from 'zod';
import { digest } from './event.ts';
import { inboxOperations } from './operations/inbox.ts';
import { unreadSchema } from './operations/posts.ts';
import { agentSchema, channelSchema, memberSchema } from './shapes.ts';

/** The most unlisted channels that one member's clients can follow without joining them. */
export const MAX_NAMED_CHANNELS = 100;

/** What is fetched on demand. An update only says that it has changed, and gives the id that is noted here. */
const topicSchema = z.enum([
  /** A channel's id. */
  'channel',
  'posts',
  'huddles',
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
export const LIST_NAMES = Object.keys(itemSchemas) as ListName[];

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
    .partialRecord(z.enum(LIST_NAMES), z.string().max(64))
    .default({})
    .describe(
      'Of the lists that the client has. If the relay cannot continue from `after`, it sends those that differ.',
    ),
  channels: z.array(z.string().max(64)).max(MAX_NAMED_CHANNELS).default([]).describe('Unlisted channels to follow.'),
});
export type UpdatesRequest = z.output<typeof updatesRequestSchema>;

type Lists = { [Name in ListName]: Items[Name][] };

/** What a client always has loaded. */
export interface LiveState extends Lists {
  cursor: Cursor;
  needs: NonNullable<Update['needs']> | null;
}

export interface ListChange<Item> {
  put: Item[];
  remove: string[] | 'others';
}

type ListRules = {
  [Name in ListName]: { key(item: Items[Name]): string; compare(a: Items[Name], b: Items[Name]): number };
};

const byName = {
  key: ({ pubkey }: Items['members' | 'agents']): string => pubkey,
  compare: (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name, 'en'),
};

export const listRules: ListRules = {
  members: byName,
  agents: byName,
  channels: { key: ({ id }) => id, compare: (a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1) },
  unread: { key: ({ channel }) => channel, compare: (a, b) => (a.channel < b.channel ? -1 : 1) },
};

export const digestOfList = <Name extends ListName>(name: Name, items: Items[Name][]): string =>
  digest(JSON.stringify(items.toSorted(listRules[name].compare)));

function applyToList<Name extends ListName>(
  name: Name,
  items: Items[Name][] = [],
  change?: ListChange<Items[Name]>,
): Items[Name][] {
  if (!change) return items;
  const { key, compare } = listRules[name];
  const { put, remove } = change;
  if (remove === 'others') return put.toSorted(compare);
  const replaced = new Set([...remove, ...put.map(key)]);
  return [...items.filter((item) => !replaced.has(key(item))), ...put].sort(compare);
}

/** Whatever the update does not change stays the same object. */
export function apply(state: LiveState | null, update: Update): LiveState {
  return {
    cursor: update.cursor,
    members: applyToList('members', state?.members, update.members),
    agents: applyToList('agents', state?.agents, update.agents),
    channels: applyToList('channels', state?.channels, update.channels),
    unread: applyToList('unread', state?.unread, update.unread),
    needs: update.needs === undefined ? (state?.needs ?? null) : update.needs,
  };
}

/** Whether an update says that something of this topic has changed or, with an id, that this one has. */
export function hasChanged({ changed }: Update, topic: Topic, id?: string): boolean {
  if (changed === 'everything') return true;
  const ids = changed?.[topic];
  return ids !== undefined && (id === undefined || ids.includes(id));
}
