import { z } from 'zod';
import { agesSchema, dryRunSchema, retentionSchema } from '../retention.ts';
import type { Operation } from './definition.ts';

const changes = agesSchema.partial().describe('A kind that is left out keeps its present age.');

const forAdmins = {
  visibility: 'public',
  callers: 'members',
  openToAgents: false,
  turnScope: 'ownerOnly',
  idempotent: true,
} as const;

export const retentionOperations = {
  'retention.get': {
    summary: 'Show for how long the workspace keeps messages, files, steps and patches.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({}),
    output: retentionSchema,
  },
  'retention.dryRun': {
    summary:
      "Count what retention would delete and keep, and change nothing. Only the workspace's owner and admins can.",
    ...forAdmins,
    input: z.object({ days: changes.default({}) }),
    output: dryRunSchema,
  },
  'retention.set': {
    summary: "Change the ages. Deleting begins at once, and is final. Only the workspace's owner and admins can.",
    ...forAdmins,
    input: z.object({ days: changes }),
    output: retentionSchema,
  },
  'retention.resume': {
    summary: "Let retention go on after it has paused itself. Only the workspace's owner and admins can.",
    ...forAdmins,
    input: z.object({}),
    output: retentionSchema,
  },
} as const satisfies Record<string, Operation>;
