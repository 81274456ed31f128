import { z } from 'zod';
import { hex64 } from '../event.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const inviteSchema = z.object({
  id: hex64.describe('Identifies the invite, and cannot be used to join.'),
  by: z.string(),
  uses: z.int().nullable().describe('How many more people can join. Null if there is no limit.'),
  joined: z.array(z.string()).describe('Who has joined by it, earliest first.'),
  isJoinedComplete: z.boolean().describe('False for an invite made before Wilco recorded who joins by one.'),
  expiresAt: z.number(),
});
export type InviteView = z.infer<typeof inviteSchema>;

export const inviteOperations = {
  'invites.list': {
    summary: "List the invites that still work. Only the workspace's owner and admins may call this.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(inviteSchema),
  },
  'invites.revoke': {
    summary: 'Revoke an invite. People who have joined by it stay.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ id: ref.describe("An invite's id, or a unique prefix of it.") }),
    output: inviteSchema,
  },
} as const satisfies Record<string, Operation>;
