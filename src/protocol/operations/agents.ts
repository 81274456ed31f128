import { z } from 'zod';
import { eventSchema } from '../event.ts';
import { agentSchema, respondToSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { byName, empty } from './inputs.ts';

const historySchema = z.object({
  name: z.string(),
  slots: z
    .array(z.object({ at: z.number(), working: z.number(), idle: z.number(), down: z.number() }))
    .describe('Oldest first, each with the milliseconds spent in each way. Time before its first sign is in none.'),
  answers: z.array(z.object({ at: z.number(), took: z.number() })).describe('Its newest 100, oldest first.'),
});
export type HistoryView = z.infer<typeof historySchema>;

export const agentOperations = {
  'agents.list': {
    summary: 'Every agent and its status.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(agentSchema),
  },
  'agents.get': {
    summary: 'One agent and its status.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: byName,
    output: agentSchema,
  },
  'agents.add': {
    summary: "Admit an outside agent of the caller's. It joins general.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({
      profile: eventSchema.describe("The agent's kind 0, signed by it, with its name and the caller's auth tag."),
      respondTo: respondToSchema.default('owner'),
    }),
    output: agentSchema,
  },
  'agents.remove': {
    summary: 'Remove an agent. What waits for it fails.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: byName,
    output: agentSchema,
  },
  'agents.history': {
    summary: "Each agent's last 24 hours, and its times to answer in them.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({ now: z.number(), slotMs: z.number(), agents: z.array(historySchema) }),
  },
} as const satisfies Record<string, Operation>;
