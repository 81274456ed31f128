import { z } from 'zod';
import { hex64 } from '../event.ts';
import { turnStepsSchema } from '../steps.ts';
import type { Operation } from './definition.ts';

export const stepOperations = {
  'steps.get': {
    summary: 'Get the plan and the steps of each turn that an agent has taken for an ask, oldest first.',
    visibility: 'internal',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      delivery: hex64,
      versions: z
        .record(z.string(), z.int().nonnegative())
        .default({})
        .describe('The version that you have of each turn, by its id. Only the steps that changed since are returned.'),
    }),
    output: z.object({
      turns: z.array(turnStepsSchema),
      maySeeSteps: z.boolean(),
      hasMore: z.boolean().describe('Whether to call again, with the versions in this reply.'),
    }),
  },
} as const satisfies Record<string, Operation>;
