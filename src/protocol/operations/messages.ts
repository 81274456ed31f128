import { z } from 'zod';
import { circumstancesSchema } from '../delivery-schemas.ts';
import { eventSchema, hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { channelSchema, messageSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { withDeliveries } from './deliveries.ts';
import { byId, channelRef, ref } from './inputs.ts';

const party = z.object({ name: z.string(), pubkey: hex64, type: z.enum(['person', 'agent']) });

export const messageOperations = {
  draft: {
    summary: 'Preview whom a message would reach, and get the tags to sign it with. This stores nothing.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'replyChannels',
    idempotent: true,
    input: z.object({
      channel: channelRef,
      text: z.string(),
      replyTo: ref.optional(),
      aside: z.boolean().optional().describe('Ask only the members who are mentioned.'),
      now: z
        .boolean()
        .optional()
        .describe("The message corrects a running turn. Without replyTo, it goes in that turn's thread."),
    }),
    output: z.object({
      channel: channelSchema,
      tags: z.array(z.array(z.string())),
      recipients: z.array(
        party.extend({
          mentioned: z.boolean(),
          state: z.string(),
          reason: z.string().nullable(),
          circumstances: circumstancesSchema,
        }),
      ),
      outsiders: z
        .array(party.extend({ warning: z.string().describe('Its line in `warnings`.') }))
        .describe('Mentioned, but not in this DM or Solo chat, and so not reached.'),
      warnings: z.array(z.string()),
    }),
  },
  publish: {
    summary: "Store a signed event, and return each recipient's status. A repeated call returns the first result.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    openToTokens: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ event: eventSchema }),
    output: withDeliveries.extend({ warnings: z.array(z.string()), channel: z.string().nullable() }),
  },
  'messages.get': {
    summary: 'Get one message. The parts of a long answer are joined.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: messageSchema,
  },
  'messages.list': {
    summary: 'List the newest messages of a channel or a thread, oldest first, including replies and notices.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      channel: channelRef,
      thread: ref.optional(),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(50),
      beforeSeq: z.int().positive().optional(),
    }),
    output: z.object({
      messages: z.array(messageSchema),
      more: z.boolean(),
      head: z.int().describe('Follow from this sequence number to miss nothing.'),
    }),
  },
  search: {
    summary: 'Find the messages that contain all the words of a text, best match first.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      text: z.string().trim().min(1).max(1000),
      channel: channelRef.optional(),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(20),
    }),
    output: z.array(messageSchema),
  },
} as const satisfies Record<string, Operation>;
