import { z } from 'zod';
import type { Operation } from './definition.ts';
import { empty } from './inputs.ts';

const damageSchema = z.object({
  table: z.string(),
  key: z.string().describe("The row's id."),
  problem: z.string(),
  outcome: z.enum(['restored', 'rebuilt', 'failed', 'removed', 'hidden']),
  foundAt: z.number(),
});
export type DamageView = z.infer<typeof damageSchema>;

export const healthOperations = {
  'relay.problems': {
    summary:
      "List what is wrong with the relay's background work. Only the owner and admins are shown items and records.",
    visibility: 'internal',
    callers: 'members',
    openToAgents: false,
    turnScope: 'ownerOnly',
    idempotent: true,
    input: empty,
    output: z.object({
      stalled: z.array(z.string()).describe('The loops of this node that make no progress.'),
      failing: z.array(z.object({ type: z.string(), id: z.string() })).describe('The items that they fail on.'),
      damaged: z.array(damageSchema).describe('The newest of the records that were found damaged in the last week.'),
    }),
  },
} as const satisfies Record<string, Operation>;
