import { z } from 'zod';
import { limits } from '../limits.ts';
import { isTimeZone, usageGroups, usageRowSchema } from '../usage.ts';
import type { Operation } from './definition.ts';
import { time } from './inputs.ts';

export const usageOperations = {
  usage: {
    summary:
      'Sum the turns, tokens and cost of your own agents and your own asks. ' +
      'The newest days come first, and otherwise the highest cost.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      by: z.enum(usageGroups).default('agent').describe('`person` is who began the chain.'),
      since: time.optional().describe('A time in milliseconds. Default: 30 days ago.'),
      timeZone: z
        .string()
        .max(100)
        .refine(isTimeZone, 'There is no such time zone. Write it like Europe/Paris')
        .default('UTC')
        .describe('Decides where a day ends.'),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(100),
    }),
    output: z.array(usageRowSchema),
  },
} as const satisfies Record<string, Operation>;
