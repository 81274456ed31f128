import { z } from 'zod';
import { eventSchema } from '../event.ts';
import type { Operation } from './definition.ts';
import { ref } from './inputs.ts';

const tokenSchema = z.object({
  name: z.string(),
  by: z.string().describe('The handle of the person who created it.'),
  agents: z.array(z.string()).describe('The agents that it may ask.'),
  createdAt: z.number(),
  expiresAt: z.number(),
  expired: z.boolean(),
  lastUsedAt: z.number().nullable().describe('To the minute. Null if it was never used.'),
});
export type TokenView = z.infer<typeof tokenSchema>;

const traits = { callers: 'members', openToAgents: false, turnScope: 'shared' } as const;

export const tokenOperations = {
  'tokens.create': {
    summary: "Register a token by your signed grant. The relay never sees the token's secret.",
    ...traits,
    visibility: 'internal',
    idempotent: true,
    input: z.object({
      grant: eventSchema,
      proof: eventSchema.shape.sig.describe("The token's signature of the grant's id."),
    }),
    output: tokenSchema,
  },
  'tokens.list': {
    summary: 'List your tokens for scripts, expired ones included.',
    ...traits,
    visibility: 'public',
    idempotent: true,
    input: z.object({ all: z.boolean().default(false).describe("Everyone's, for the workspace's owner and admins.") }),
    output: z.array(tokenSchema),
  },
  'tokens.revoke': {
    summary: 'Revoke a token, and cancel its open asks.',
    ...traits,
    visibility: 'public',
    idempotent: false,
    input: z.object({ name: ref.describe("The name of one of your tokens, or OWNER/NAME for someone else's.") }),
    output: tokenSchema,
  },
} as const satisfies Record<string, Operation>;
