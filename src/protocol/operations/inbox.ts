import { z } from 'zod';
import { approvalSchema } from '../approvals.ts';
import { deliverySchema } from '../delivery-schemas.ts';
import { hex64 } from '../event.ts';
import { questionViewSchema } from '../questions.ts';
import { agentSchema } from '../shapes.ts';
import { taskSchema } from '../tasks.ts';
import { workflowSchema } from '../workflows.ts';
import type { Operation } from './definition.ts';
import { quotedSchema } from './deliveries.ts';
import { empty } from './inputs.ts';

const runtimeQuestions = z.array(questionViewSchema).describe('The questions and plans that running turns wait on.');

const tasks = z.array(taskSchema).describe('The tasks that wait for you to land them, or to have a conflict resolved.');

export const inboxOperations = {
  inbox: {
    summary: 'List the open deliveries addressed to you, and the escalations that you were notified of.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({
      deliveries: z.array(deliverySchema.extend({ text: z.string() })),
      agents: z.array(agentSchema).describe('Your agents that have crashed or need a login.'),
      approvals: z.array(approvalSchema),
      runtimeQuestions,
      tasks,
      workflows: z.array(workflowSchema).describe('Your workflows whose last run failed.'),
      escalations: z.array(
        z.object({
          agent: z.string(),
          count: z.int(),
          since: z.number(),
          deliveries: z.array(deliverySchema).describe('The oldest few that you may read.'),
        }),
      ),
    }),
  },
  needs: {
    summary: 'List everything that waits for you to decide, answer or fix.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({
      approvals: z.array(approvalSchema),
      runtimeQuestions,
      tasks,
      questions: z.array(quotedSchema),
      budgets: z.array(quotedSchema).describe('The first held ask of each chain that is out of budget.'),
      declined: z.array(quotedSchema).describe('The asks that your agents declined in the last three days.'),
      escalations: z.array(
        z.object({ agent: agentSchema, count: z.int(), since: z.number(), deliveries: z.array(quotedSchema) }),
      ),
      agents: z.array(agentSchema).describe('Your other agents that have crashed or need a login.'),
      workflows: z.array(workflowSchema).describe('Your workflows whose last run failed.'),
    }),
  },
  'needs.dismiss': {
    summary: 'Remove a declined ask from your `needs` list. The ask stays declined.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ delivery: hex64 }),
    output: empty,
  },
  'deliveries.stuck': {
    summary: 'List the stuck deliveries that are for your agents, from you, or in chains that you started.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(deliverySchema).describe('The oldest 1000, oldest first.'),
  },
} as const satisfies Record<string, Operation>;
