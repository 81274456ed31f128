import { z } from 'zod';
import { hex64 } from '../event.ts';
import { approvalSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const commandOperations = {
  'commands.get': {
    summary: 'Whether the host has carried out a control command (kind 3701).',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ id: hex64 }),
    output: z.object({
      state: z.enum(['pending', 'done', 'failed']),
      error: z.string().nullable(),
      result: z.string().nullable(),
    }),
  },
  'approvals.list': {
    summary: 'The requests that wait for the caller.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(approvalSchema),
  },
  'approvals.get': {
    summary: 'One of them, by a unique prefix of its id.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ id: ref }),
    output: approvalSchema,
  },
} as const satisfies Record<string, Operation>;
