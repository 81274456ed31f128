import { z } from 'zod';
import { eventSchema, hex64 } from '../event.ts';
import type { Operation } from './definition.ts';
import { ref } from './inputs.ts';

export const memoryOperations = {
  'memory.list': {
    summary: "Get a page of an agent's encrypted memory, oldest first. Only that agent and its owner may call this.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'ownerOnly',
    idempotent: true,
    input: z.object({
      agent: ref.optional().describe('A handle or a public key. Defaults to you.'),
      d: hex64.optional().describe('Only the entry with this d tag.'),
      afterSeq: z.int().nonnegative().default(0),
    }),
    output: z.object({
      events: z.array(eventSchema),
      next: z.int().nullable().describe('The afterSeq of the next page, if there is one.'),
    }),
  },
} as const satisfies Record<string, Operation>;
