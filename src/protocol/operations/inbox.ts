import { z } from 'zod';
import { deliverySchema } from '../delivery.ts';
import { hex64 } from '../event.ts';
import { agentSchema, approvalSchema } from '../shapes.ts';
import { workflowSchema } from '../workflows.ts';
import type { Operation } from './definition.ts';
import { quotedSchema } from './deliveries.ts';
import { empty } from './inputs.ts';

export const inboxOperations = {
  inbox: {
    summary: 'Open deliveries to the caller, and escalated ones that the caller was told of.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({
      deliveries: z.array(deliverySchema.extend({ text: z.string() })),
      agents: z.array(agentSchema).describe("The caller's agents that have crashed or need a login."),
      approvals: z.array(approvalSchema),
      workflows: z.array(workflowSchema).describe("The caller's workflows whose last run failed."),
      escalations: z.array(
        z.object({
          agent: z.string(),
          count: z.int(),
          since: z.number(),
          deliveries: z.array(deliverySchema).describe('The oldest few that the caller may read.'),
        }),
      ),
    }),
  },
  needs: {
    summary: 'All that waits for the caller to decide, answer or mend.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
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
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ delivery: hex64 }),
    output: empty,
  },
  'deliveries.stuck': {
    summary: "What will not move without help: for the caller's agents, from the caller, or in the caller's chains.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(deliverySchema).describe('The oldest 1000, oldest first.'),
  },
} as const satisfies Record<string, Operation>;
