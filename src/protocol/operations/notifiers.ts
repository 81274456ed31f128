import { z } from 'zod';
import { notifierKindSchema, targetSchema } from '../notifiers.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

const address = z
  .url({ protocol: /^https?$/, error: 'an address begins with https:// or http://' })
  .max(2000)
  .describe('For a Slack or Discord webhook this is a secret.');

const notifierSchema = z.object({
  id: z.string(),
  kind: notifierKindSchema,
  origin: z.string().describe('Its address without the path, which may be a secret.'),
  withText: z.boolean(),
  waiting: z.int().describe('How much news it has yet to be sent.'),
  sentAt: z.number().nullable(),
  error: z.object({ at: z.number(), text: z.string() }).nullable().describe('Why the last try failed, if it did.'),
});
export type NotifierView = z.infer<typeof notifierSchema>;

const id = z.object({ id: ref.describe('Its id, a unique prefix of it, or its kind.') });

export const notifierOperations = {
  'notifiers.add': {
    summary: "Push the caller's bad news to an address. It replaces one of theirs at the same address.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({
      kind: notifierKindSchema,
      url: address,
      token: z
        .string()
        .regex(/^[!-~]{1,500}$/, 'a token is one word')
        .optional()
        .describe("ntfy's access token."),
      withText: z.boolean().default(false),
      allowPrivate: z.boolean().default(false).describe("For the workspace's owner alone."),
    }),
    output: notifierSchema.extend({ secret: z.string().nullable().describe('What signs a generic webhook.') }),
  },
  'notifiers.list': {
    summary: "The caller's notifiers.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(notifierSchema),
  },
  'notifiers.test': {
    summary: 'Send one a push now. `error` says how it went.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: id,
    output: notifierSchema,
  },
  'notifiers.remove': {
    summary: 'Remove one, with all that waits for it.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: id,
    output: notifierSchema,
  },
  'notifiers.allow': {
    summary: "Let everyone's notifiers reach one private origin, or take that back. For the workspace's owner.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ url: address, allowed: z.boolean().default(true) }),
    output: z.object({ origins: z.array(z.string()).describe('All that are allowed now.') }),
  },
  'notifiers.export': {
    summary: "The caller's notifiers with their secrets, by which a keeper can call them while the relay is down.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(targetSchema),
  },
} as const satisfies Record<string, Operation>;
