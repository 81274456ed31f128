import { z } from 'zod';
import { deliverySchema, steeringVerbs, traceEntrySchema } from '../delivery.ts';
import { eventSchema, hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import type { Operation } from './definition.ts';
import { byId, empty, ref } from './inputs.ts';

const deliveries = z.array(deliverySchema);

export const withDeliveries = z.object({ id: hex64, deliveries });

const steerableSchema = deliverySchema.extend({
  awaited: z.boolean().describe('Whether the sender waits for a reply.'),
  may: z.array(z.enum(steeringVerbs)).describe('What the caller can do to it now.'),
});
export type Steerable = z.infer<typeof steerableSchema>;

export const quotedSchema = steerableSchema.extend({ text: z.string().describe('The beginning of its message.') });
export type Quoted = z.infer<typeof quotedSchema>;

const noticeSchema = z.object({
  id: hex64,
  holds: z.boolean().describe('Whether what it says is still so.'),
  deliveries: z.array(hex64).describe('Those that it is about.'),
});
export type NoticeStatus = z.infer<typeof noticeSchema>;

export const deliveryOperations = {
  deliveries: {
    summary: 'How the deliveries of a message stand.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries.extend({ head: z.int().describe('Follow receipts from this sequence number.') }),
  },
  why: {
    summary: "Each recipient's story.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: z.object({
      id: hex64,
      now: z.number(),
      deliveries: z.array(
        deliverySchema.extend({
          trace: z.array(traceEntrySchema),
          caused: deliveries.describe('The asks that the recipient made while working on it.'),
          unreadResults: z.array(hex64).describe('For the agent that asked: its results that no turn has taken.'),
          kept: z.string().nullable().describe("A refused answer's text, for the agent's owner."),
        }),
      ),
    }),
  },
  sent: {
    summary: "The caller's newest deliveries to others, with all that are open first.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ limit: z.int().min(1).max(limits.eventsPerFilter).default(100) }),
    output: z.object({ deliveries, pending: z.int(), left: z.int() }),
  },
  retry: {
    summary: 'Reopen a bad outcome, release a held delivery, or hand an ask to another agent.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: false,
    input: byId.extend({
      to: ref.optional().describe('The agent to hand it to.'),
      consents: z
        .array(eventSchema)
        .max(limits.mentions)
        .default([])
        .describe("The owner's word for each declined ask that is to run once."),
    }),
    output: withDeliveries,
  },
  cancel: {
    summary: 'Cancel a delivery and all that it caused.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries,
  },
  resume: {
    summary: 'Give a chain that ran out of budget a new one.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: false,
    input: byId,
    output: withDeliveries,
  },
  ack: {
    summary: 'Close a delivery to the caller: seen, nothing to say.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries,
  },
  seen: {
    summary: 'Say that a person has seen these messages, which acks those that wait for no reply.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: empty,
  },
  'deliveries.list': {
    summary: 'How the asks of a page of messages stand, and whether the notices among them still hold.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: z.object({
      deliveries: z.array(steerableSchema),
      notices: z.array(noticeSchema),
      head: z.int().describe('Follow receipts from this sequence number.'),
    }),
  },
  'deliveries.chain': {
    summary: "A delivery's whole chain: each ask, followed by those that it caused.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ delivery: hex64 }),
    output: z.object({
      asks: z.array(
        quotedSchema.extend({ parent: hex64.nullable().describe('The nearest ask above it in this list.') }),
      ),
      hidden: z.int().describe('Asks that are left out, since the caller may not read them or they are too many.'),
    }),
  },
} as const satisfies Record<string, Operation>;
