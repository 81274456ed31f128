import { z } from 'zod';
import { hex64 } from '../event.ts';
import { agentSchema, channelSchema, memberSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty } from './inputs.ts';

export const workspaceOperations = {
  token: {
    summary: 'Trade one NIP-98 signature for a short-lived bearer token.',
    visibility: 'public',
    callers: 'membersAndHosts',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({ token: z.string(), expiresAt: z.number() }),
  },
  me: {
    summary: 'Who the caller is, and where.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({
      workspace: hex64,
      url: z.string(),
      me: memberSchema,
      ownerPubkey: hex64.nullable(),
      diskTrouble: z.string().nullable().describe('Why the relay refuses new messages, while it lacks room for them.'),
    }),
  },
  workspace: {
    summary: 'What who, agents.list and channels.list give, in one call.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({
      members: z.array(memberSchema),
      agents: z.array(agentSchema),
      channels: z.array(channelSchema),
    }),
  },
  prove: {
    summary: "The workspace key's signature of the SHA-256 of `wilco-proof:CALLER:NONCE`.",
    visibility: 'public',
    callers: 'membersAndHosts',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ nonce: hex64 }),
    output: z.object({
      sig: z.string().regex(/^[0-9a-f]{128}$/),
      restoredFrom: z
        .object({ log: z.string(), seq: z.int() })
        .nullable()
        .describe('The log whose backup this one began with, and how far that went.'),
    }),
  },
} as const satisfies Record<string, Operation>;
