import { z } from 'zod';
import { verdictSchema } from '../approvals.ts';
import { displayNames } from '../display-names.ts';
import { hex64 } from '../event.ts';
import { approvalKindSchema } from '../rules.ts';
import type { Operation } from './definition.ts';
import { taskOperations } from './tasks.ts';

/** A commit's hash, or as much of its beginning as git accepts. */
export const COMMIT_PREFIX = /^[0-9a-f]{4,64}$/i;

const decisionSchema = z.object({
  agent: z.string(),
  by: z.string(),
  displayNames,
  verdict: verdictSchema,
  always: z.boolean().describe('Whether it also saved a rule.'),
  kind: approvalKindSchema,
  command: z.string().nullable().describe("Its beginning, if it is long. Null if you may not see the agent's steps."),
  at: z.number(),
});
export type DecisionView = z.infer<typeof decisionSchema>;

const traits = {
  visibility: 'internal',
  callers: 'members',
  openToAgents: true,
  turnScope: 'shared',
  idempotent: true,
} as const;

export const taskHistoryOperations = {
  'tasks.decisions': {
    ...traits,
    summary: 'List the requests for approval that were decided in a task, oldest first.',
    input: taskOperations['tasks.get'].input,
    output: z.object({
      decisions: z.array(decisionSchema),
      earlierDecisions: z.int().describe('How many more there were, before those that are kept.'),
    }),
  },
  'tasks.landedAs': {
    ...traits,
    summary: 'Find the task that landed as a commit.',
    input: z.object({ commit: z.string().regex(COMMIT_PREFIX).toLowerCase() }),
    output: z.object({ task: hex64 }).nullable(),
  },
} as const satisfies Record<string, Operation>;
