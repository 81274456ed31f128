import { z } from 'zod';
import { approvalSchema } from '../approvals.ts';
import { hex64 } from '../event.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const commandOperations = {
  'commands.get': {
    summary: 'Check whether the host has finished a control command (kind 3701).',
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
    summary: 'List the approval requests that wait for your decision.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(approvalSchema),
  },
  'approvals.get': {
    summary: 'Get one approval request, by its id or a unique prefix of it.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ id: ref }),
    output: approvalSchema,
  },
} as const satisfies Record<string, Operation>;
