import { z } from 'zod';
import type { Operation } from './definition.ts';
import { ref } from './inputs.ts';

const huddleSchema = z.object({
  id: z.string(),
  channel: z.string(),
  channelName: z.string(),
  starter: z.string().describe('A handle.'),
  startedAt: z.number(),
  members: z.array(z.string()).describe('The handles of the current participants.'),
});
export type HuddleView = z.infer<typeof huddleSchema>;

export const huddleOperations = {
  'huddles.list': {
    summary: 'List the active huddles in one channel, or in all the channels that you can see.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ channel: ref.optional() }),
    output: z.array(huddleSchema),
  },
} as const satisfies Record<string, Operation>;
