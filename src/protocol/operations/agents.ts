import { z } from 'zod';
import { respondToSchema } from '../agent-settings.ts';
import { eventSchema } from '../event.ts';
import { agentSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { byName, empty } from './inputs.ts';

const historySchema = z.object({
  name: z.string(),
  slots: z
    .array(z.object({ at: z.number(), working: z.number(), idle: z.number(), down: z.number() }))
    .describe('Milliseconds working, idle and down, oldest first. Time before the agent first appeared is left out.'),
  answers: z.array(z.object({ at: z.number(), took: z.number() })).describe('The last 100 answers, oldest first.'),
});
export type HistoryView = z.infer<typeof historySchema>;

export const agentOperations = {
  'agents.list': {
    summary: 'List every agent with its status.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(agentSchema),
  },
  'agents.get': {
    summary: 'Get one agent with its status.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: byName,
    output: agentSchema,
  },
  'agents.add': {
    summary: 'Add an outside agent that you own. It joins #general.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({
      profile: eventSchema.describe("The agent's own signed kind 0, with its name and your auth tag."),
      respondTo: respondToSchema.default('owner'),
    }),
    output: agentSchema,
  },
  'agents.remove': {
    summary: 'Remove an agent. Its open deliveries fail.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: byName,
    output: agentSchema,
  },
  'agents.history': {
    summary: "Get each agent's activity and answer times for the last 24 hours.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({ now: z.number(), slotMs: z.number(), agents: z.array(historySchema) }),
  },
} as const satisfies Record<string, Operation>;
