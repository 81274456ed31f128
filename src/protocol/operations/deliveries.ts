import { z } from 'zod';
import { steeringVerbs } from '../delivery.ts';
import { deliverySchema, traceEntrySchema } from '../delivery-schemas.ts';
import { eventSchema, hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { stepSummarySchema } from '../steps.ts';
import type { Operation } from './definition.ts';
import { byId, empty, ref } from './inputs.ts';

const deliveries = z.array(deliverySchema);

export const withDeliveries = z.object({ id: hex64, deliveries });

export const steerableSchema = deliverySchema.extend({
  awaited: z.boolean().describe('Whether the sender waits for a reply.'),
  may: z.array(z.enum(steeringVerbs)).describe('The actions that you can take on this delivery now.'),
});
export type SteerableDelivery = z.infer<typeof steerableSchema>;

export const quotedSchema = steerableSchema.extend({ text: z.string().describe('The beginning of its message.') });
export type QuotedDelivery = z.infer<typeof quotedSchema>;

const noticeSchema = z.object({
  id: hex64,
  holds: z.boolean().describe('Whether the notice is still true.'),
  deliveries: z.array(hex64).describe('The deliveries that the notice is about.'),
});
export type NoticeStatus = z.infer<typeof noticeSchema>;

export const deliveryOperations = {
  deliveries: {
    summary: "Get the status of a message's deliveries.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries.extend({ head: z.int().describe('Follow receipts from this sequence number.') }),
  },
  why: {
    summary: "Get the history of each of a message's deliveries.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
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
          unreadResults: z.array(hex64).describe('For the agent that asked: the results that it has not read yet.'),
          kept: z.string().nullable().describe("A refused answer's text, for the agent's owner."),
        }),
      ),
    }),
  },
  sent: {
    summary: 'List the newest deliveries that you sent, with the open ones first.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ limit: z.int().min(1).max(limits.eventsPerFilter).default(100) }),
    output: z.object({ deliveries, pending: z.int(), left: z.int() }),
  },
  retry: {
    summary: 'Reopen a delivery that ended badly, release a held delivery, or hand an ask to another agent.',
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
        .describe("The owner's signed consent for each declined ask that should run once."),
    }),
    output: withDeliveries,
  },
  cancel: {
    summary: 'Cancel a delivery and all that it caused.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries,
  },
  resume: {
    summary: 'Give a new budget to a chain that has used up its budget.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: false,
    input: byId,
    output: withDeliveries,
  },
  ack: {
    summary: 'Close a delivery addressed to you, without answering it.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownWork',
    idempotent: true,
    input: byId,
    output: withDeliveries,
  },
  seen: {
    summary: 'Mark messages as seen by you. This acks their deliveries to you, unless the sender waits for a reply.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: empty,
  },
  'deliveries.list': {
    summary: 'For a page of messages, get the status of their asks, and whether each notice is still true.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: z.object({
      deliveries: z.array(steerableSchema),
      notices: z.array(noticeSchema),
      steps: z.array(stepSummarySchema).describe('What the agent has done, for each ask that has steps or a plan.'),
      head: z.int().describe('Follow receipts from this sequence number.'),
    }),
  },
  'deliveries.chain': {
    summary: "Get a delivery's entire chain: each ask, followed by the asks that it caused.",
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
      hidden: z.int().describe('How many asks are left out, because you may not read them or there are too many.'),
    }),
  },
} as const satisfies Record<string, Operation>;
