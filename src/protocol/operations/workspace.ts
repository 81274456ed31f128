import { z } from 'zod';
import { hex64 } from '../event.ts';
import { agentSchema, channelSchema, memberSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty } from './inputs.ts';

export const workspaceOperations = {
  token: {
    summary: 'Exchange a NIP-98 signature for a short-lived bearer token.',
    visibility: 'public',
    callers: 'membersAndHosts',
    openToAgents: false,
    openToTokens: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.object({ token: z.string(), expiresAt: z.number() }),
  },
  me: {
    summary: "Get your own identity, and the workspace's key and address.",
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
      diskTrouble: z
        .string()
        .nullable()
        .describe('While the relay refuses new messages for lack of disk space: the explanation.'),
    }),
  },
  workspace: {
    summary: 'Get the results of who, agents.list and channels.list in one call.',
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
    summary:
      'Have the relay prove that it has the workspace key, by signing the SHA-256 of `wilco-proof:CALLER:NONCE`.',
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
        .describe(
          "If this log was restored from a backup: the original log's id, and the backup's last sequence number.",
        ),
    }),
  },
} as const satisfies Record<string, Operation>;
