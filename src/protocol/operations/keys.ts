import { z } from 'zod';
import { hex64 } from '../event.ts';
import { keyHistorySchema, sealedKeySchema, signedChangeSchema } from '../key-history.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

const names = z.array(z.string());

const accessSchema = z.object({
  hosts: z.array(z.object({ name: z.string(), pubkey: hex64, awaitsConfirmation: z.boolean() })),
  outsideAgents: z.array(z.object({ name: z.string(), awaitsConfirmation: z.boolean() })),
  notifiers: z.int(),
  workflows: z.array(z.object({ id: z.string(), name: z.string(), hasWebhook: z.boolean() })),
});
/** What has access in a person's name without their key, and so outlasts a change of key. A thief may have added some. */
export type RemainingAccess = z.infer<typeof accessSchema>;

const accountSchema = z.object({
  name: z.string(),
  history: keyHistorySchema,
  sealedKeys: z.array(sealedKeySchema),
});

const resetEffectsSchema = z.object({
  name: z.string(),
  hosts: names.describe('They take nothing from the new key until it is confirmed on their own machines.'),
  agents: names.describe('Those on these hosts. Their memory cannot be read until their host has confirmed.'),
  outsideAgents: names.describe('Each needs an attestation from the new key.'),
  listedBy: names.describe("Other people's agents that accept work from this person, and must be told to again."),
  hasRecoveryCode: z.boolean().describe('The reset ends it.'),
});
export type ResetEffects = z.infer<typeof resetEffectsSchema>;

const traits = { visibility: 'internal', openToAgents: false, turnScope: 'shared' } as const;

export const keyOperations = {
  'keys.get': {
    summary: "Read your account's key history. A recovery key may call this too. An agent gets its owner's history.",
    ...traits,
    callers: 'anyone',
    idempotent: true,
    input: empty,
    output: accountSchema,
  },
  'keys.change': {
    summary: 'Replace your key, or add a recovery key. The new key signs the request, so that it can be repeated.',
    ...traits,
    callers: 'anyone',
    idempotent: true,
    input: z.object({ change: signedChangeSchema, sealedKeys: z.array(sealedKeySchema).max(100) }),
    output: z.object({ name: z.string() }),
  },
  'keys.remainingAccess': {
    summary: 'List what has access in your name without your key.',
    ...traits,
    callers: 'members',
    idempotent: true,
    input: empty,
    output: accessSchema,
  },
  'resets.preview': {
    summary: "Say what resetting a person's key would not keep.",
    ...traits,
    callers: 'members',
    idempotent: true,
    input: z.object({ name: ref }),
    output: resetEffectsSchema,
  },
  'resets.create': {
    summary: "Make a link that gives a person's account a new key. It replaces any earlier link for them.",
    ...traits,
    callers: 'members',
    idempotent: false,
    input: z.object({ name: ref }),
    output: z.object({ url: z.string(), expiresAt: z.number(), warnings: names, effects: resetEffectsSchema }),
  },
  'resets.check': {
    summary: 'Say what using a reset link would not keep, without using it.',
    ...traits,
    callers: 'anyone',
    idempotent: true,
    input: z.object({ code: ref }),
    output: resetEffectsSchema.extend({ workspace: hex64 }),
  },
  'resets.claim': {
    summary: "Use a reset link. The key that signs the request becomes the account's.",
    ...traits,
    callers: 'anyone',
    idempotent: true,
    input: z.object({ code: ref }),
    output: z.object({ name: z.string(), workspace: hex64 }),
  },
} as const satisfies Record<string, Operation>;
