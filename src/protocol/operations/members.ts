import { z } from 'zod';
import { hex64 } from '../event.ts';
import { handleSchema } from '../handles.ts';
import { linkTypes } from '../links.ts';
import { memberSchema } from '../shapes.ts';
import { DAY, MINUTE } from '../time.ts';
import type { Operation } from './definition.ts';
import { byName, empty, ref } from './inputs.ts';
import { inviteSchema } from './invites.ts';

const link = z.object({ url: z.string(), expiresAt: z.number(), warnings: z.array(z.string()) });

const belongingsSchema = z.object({
  agents: z.array(z.string()),
  hosts: z.array(z.string()),
  workflows: z.array(z.object({ id: z.string(), name: z.string() })),
  tokens: z.array(z.string()),
  invites: z.array(inviteSchema).describe('The invites that they made, or may have used.'),
  tasks: z.array(z.object({ id: z.string(), title: z.string() })).describe('The tasks that only they can land.'),
  hidden: z.object({ workflows: z.int(), tasks: z.int() }).describe('How many more are where you cannot read.'),
});
export type Belongings = z.infer<typeof belongingsSchema>;
const linkType = z.enum(linkTypes).describe('The type that the link has by its path. One of another type is refused.');
const secretHash = hex64.describe('For a sign-in link: the SHA-256 of `wilco-sign-in:SECRET`. A claim must match it.');

export const memberOperations = {
  who: {
    summary: 'List everyone in the workspace.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(memberSchema),
  },
  'members.get': {
    summary: 'Get one person or agent.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: byName,
    output: memberSchema,
  },
  'members.belongings': {
    summary: 'List what would go with a person if they were removed. Only those who may remove them may call this.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: byName,
    output: belongingsSchema,
  },
  'links.invite': {
    summary: 'Create a link that invites people to the workspace.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({
      ttlMs: z
        .int()
        .min(MINUTE)
        .max(30 * DAY)
        .default(3 * DAY),
      uses: z.int().positive().default(1),
    }),
    output: link.extend({ id: inviteSchema.shape.id }),
  },
  'links.signIn': {
    summary: 'Create a single-use sign-in link for your key, encrypted with a secret that the relay never sees.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ sealed: z.string().max(1000), secretHash: secretHash.optional() }),
    output: link,
  },
  'links.pair': {
    summary: 'Create a single-use link that pairs a new host with you.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: empty,
    output: link,
  },
  'links.check': {
    summary: 'Check that a link still works, without using it. Any key may call this, even if it is not a member yet.',
    visibility: 'public',
    callers: 'anyone',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({ code: ref, type: linkType }),
    output: z.object({ expiresAt: z.number(), isYours: z.boolean().describe('Whether the caller made the link.') }),
  },
  'links.claim': {
    summary: 'Use an invite, sign-in or pairing link. Any key may call this, even if it is not a member yet.',
    visibility: 'public',
    callers: 'anyone',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({
      code: ref,
      name: handleSchema.optional(),
      type: linkType.optional(),
      secretHash: secretHash.optional(),
    }),
    output: z.discriminatedUnion('type', [
      z.object({ type: z.literal('invite'), workspace: hex64, name: z.string() }),
      z.object({ type: z.literal('signIn'), workspace: hex64, sealed: z.string() }),
      z.object({ type: z.literal('pair'), workspace: hex64, owner: hex64 }),
    ]),
  },
} as const satisfies Record<string, Operation>;
