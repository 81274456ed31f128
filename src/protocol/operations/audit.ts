import { z } from 'zod';
import { auditEntrySchema } from '../audit.ts';
import { limits } from '../limits.ts';
import type { Operation } from './definition.ts';
import { ref, time } from './inputs.ts';

export const auditOperations = {
  'audit.list': {
    summary: "List the audit trail, newest first. Only the workspace's owner and admins can.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'ownerOnly',
    idempotent: true,
    input: z.object({
      person: ref.optional().describe('A public key, or a handle, which stands for everyone who has had it.'),
      since: time.optional().describe('A time in milliseconds.'),
      beforeSeq: z.int().positive().optional().describe("For the next page, the last entry's `seq`."),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(100),
    }),
    output: z.object({ entries: z.array(auditEntrySchema), hasMore: z.boolean() }),
  },
} as const satisfies Record<string, Operation>;
