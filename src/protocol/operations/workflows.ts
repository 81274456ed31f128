import { z } from 'zod';
import { runSchema, workflowSchema } from '../workflows.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

const workflow = ref.describe('Its name, its id, or a unique prefix of its id.');

export const workflowOperations = {
  'workflows.list': {
    summary: 'List the workflows in the channels that you can read. A person also gets all their own workflows.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ channel: ref.optional() }),
    output: z.array(workflowSchema),
  },
  'workflows.get': {
    summary: 'Get one workflow.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ workflow }),
    output: workflowSchema,
  },
  'workflows.draft': {
    summary: 'Validate a workflow file. Returns its name, and the workflow of yours that it would replace.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ channel: ref, source: z.string() }),
    output: z.object({ name: z.string(), replaces: workflowSchema.nullable() }),
  },
  'workflows.runs': {
    summary: "List a workflow's latest runs, newest first.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ workflow, limit: z.int().min(1).max(200).default(20) }),
    output: z.array(runSchema),
  },
  'workflows.newSecret': {
    summary: "Replace the secret of a workflow's webhook. The old secret stops working at once.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ workflow }),
    output: workflowSchema,
  },
  'workflows.newSecrets': {
    summary: "Replace the secret of every webhook in the workspace. Only the workspace's owner may call this.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: empty,
    output: z.object({ count: z.int(), authors: z.array(z.string()).describe('Who must hand out a new secret.') }),
  },
} as const satisfies Record<string, Operation>;
