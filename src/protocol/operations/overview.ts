// Operations that show many deliveries or agents at a glance.
import { z } from 'zod';
import { deliverySchema } from '../delivery.ts';
import { hex64 } from '../event.ts';
import { limits } from '../limits.ts';
import { agentSchema, approvalSchema } from '../shapes.ts';
import { workflowSchema } from '../workflows.ts';
import type { Operation } from './index.ts';

const nothing = z.object({});

const steerableSchema = deliverySchema.extend({
  awaited: z.boolean().describe('Whether the sender waits for a reply.'),
  may: z.array(z.enum(['retry', 'cancel', 'resume', 'ack'])).describe('What the caller can do to it now.'),
});
export type Steerable = z.infer<typeof steerableSchema>;

const quotedSchema = steerableSchema.extend({ text: z.string().describe('The beginning of its message.') });
export type Quoted = z.infer<typeof quotedSchema>;

const noticeSchema = z.object({
  id: hex64,
  holds: z.boolean().describe('Whether what it says is still so.'),
  deliveries: z.array(hex64).describe('Those that it is about.'),
});
export type NoticeStanding = z.infer<typeof noticeSchema>;

const historySchema = z.object({
  name: z.string(),
  slots: z
    .array(z.object({ at: z.number(), working: z.number(), idle: z.number(), down: z.number() }))
    .describe('Oldest first, each with the milliseconds spent in each way. Time before its first sign is in none.'),
  answers: z.array(z.object({ at: z.number(), took: z.number() })).describe('Its newest 100, oldest first.'),
});
export type HistoryView = z.infer<typeof historySchema>;

export const overviewOperations = {
  'deliveries.list': {
    summary: 'How the asks of a page of messages stand, and whether the notices among them still hold.',
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: z.object({
      deliveries: z.array(steerableSchema),
      notices: z.array(noticeSchema),
      head: z.int().describe('Follow receipts from this sequence number.'),
    }),
  },
  'deliveries.chain': {
    summary: "A delivery's whole chain: each ask, followed by those that it caused.",
    input: z.object({ delivery: hex64 }),
    output: z.object({
      asks: z.array(
        quotedSchema.extend({ parent: hex64.nullable().describe('The nearest ask above it in this list.') }),
      ),
      hidden: z.int().describe('Asks that are left out, since the caller may not read them or they are too many.'),
    }),
  },
  'deliveries.stuck': {
    summary: "What will not move without help: for the caller's agents, from the caller, or in the caller's chains.",
    input: nothing,
    output: z.array(deliverySchema).describe('The oldest 1000, oldest first.'),
  },
  needs: {
    summary: 'All that waits for the caller to decide, answer or mend.',
    input: nothing,
    output: z.object({
      approvals: z.array(approvalSchema),
      questions: z.array(quotedSchema),
      budgets: z.array(quotedSchema).describe('The first held ask of each chain that is out of budget.'),
      declined: z.array(quotedSchema).describe("Asks of the last three days that the caller's agents turned down."),
      escalations: z.array(
        z.object({ agent: agentSchema, count: z.int(), since: z.number(), deliveries: z.array(quotedSchema) }),
      ),
      agents: z.array(agentSchema).describe("The caller's other agents that have crashed or need a login."),
      workflows: z.array(workflowSchema).describe("The caller's workflows whose last run failed."),
    }),
  },
  'needs.dismiss': {
    summary: "Leave a declined ask declined, and take it out of the owner's needs.",
    input: z.object({ delivery: hex64 }),
    output: nothing,
  },
  'agents.history': {
    summary: "Each agent's last 24 hours, and its times to answer in them.",
    input: nothing,
    output: z.object({ now: z.number(), slotMs: z.number(), agents: z.array(historySchema) }),
  },
} as const satisfies Record<string, Operation>;
