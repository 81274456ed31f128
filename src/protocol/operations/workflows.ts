import { z } from 'zod';
import { runSchema, workflowSchema } from '../workflows.ts';
import type { Operation } from './definition.ts';
import { ref } from './inputs.ts';

const workflow = ref.describe('Its name, its id, or a unique prefix of its id.');

export const workflowOperations = {
  'workflows.list': {
    summary: "The workflows of the channels that the caller can read, and a person's own.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ channel: ref.optional() }),
    output: z.array(workflowSchema),
  },
  'workflows.get': {
    summary: 'One workflow.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ workflow }),
    output: workflowSchema,
  },
  'workflows.draft': {
    summary: "Check a workflow's file, and give its name and the caller's workflow that it would replace.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ channel: ref, source: z.string() }),
    output: z.object({ name: z.string(), replaces: workflowSchema.nullable() }),
  },
  'workflows.runs': {
    summary: "A workflow's newest runs, newest first.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ workflow, limit: z.int().min(1).max(200).default(20) }),
    output: z.array(runSchema),
  },
} as const satisfies Record<string, Operation>;
