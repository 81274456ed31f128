import { z } from 'zod';
import { hex64 } from '../event.ts';
import { notifierKindSchema, notifierTargetSchema } from '../notifiers.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

const address = z
  .url({ protocol: /^https?$/, error: 'an address must begin with https:// or http://' })
  .max(2000)
  .describe('For a Slack or Discord webhook this is a secret.');

const notifierSchema = z.object({
  id: z.string(),
  kind: notifierKindSchema,
  origin: z.string().describe('Its address without the path, which may be a secret.'),
  withText: z.boolean(),
  waiting: z.int().describe('How many notifications are waiting to be sent to it.'),
  sentAt: z.number().nullable(),
  error: z.object({ at: z.number(), text: z.string() }).nullable().describe('Why the last try failed, if it did.'),
});
export type NotifierView = z.infer<typeof notifierSchema>;

const id = z.object({ id: ref.describe('Its id, a unique prefix of it, or its kind.') });

export const notifierOperations = {
  'notifiers.add': {
    summary: 'Add a notifier that pushes your alerts to an address. It replaces any of yours with the same address.',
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
        .regex(/^[!-~]{1,500}$/, 'a token must be 1 to 500 ASCII characters, with no spaces')
        .optional()
        .describe("ntfy's access token."),
      withText: z.boolean().default(false),
      allowPrivate: z
        .boolean()
        .default(false)
        .describe("Allow a private or loopback address. Only the workspace's owner may set this."),
    }),
    output: notifierSchema.extend({ secret: z.string().nullable().describe('The key that signs a generic webhook.') }),
  },
  'notifiers.list': {
    summary: 'List your notifiers.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(notifierSchema),
  },
  'notifiers.forOutage': {
    summary: "Get the notifiers to call if the relay stays down. Only the relay's keeper may call this.",
    visibility: 'internal',
    callers: 'anyone',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: z.object({
      operator: hex64.optional().describe("The person whose key is on the relay's machine."),
      secret: z.string().describe('What the keeper gave the relay when it started it.'),
    }),
    output: z.array(notifierTargetSchema),
  },
  'notifiers.test': {
    summary: 'Send a test push to a notifier now. `error` is null if it worked.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: id,
    output: notifierSchema,
  },
  'notifiers.remove': {
    summary: 'Remove a notifier and its unsent notifications.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: id,
    output: notifierSchema,
  },
  'notifiers.allow': {
    summary: "Allow or disallow one private origin for everyone's notifiers. Only the workspace's owner may call this.",
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ url: address, allowed: z.boolean().default(true) }),
    output: z.object({ origins: z.array(z.string()).describe('All the origins that are allowed now.') }),
  },
  'notifiers.export': {
    summary: 'List your notifiers with their secrets, so that a keeper can alert you while the relay is down.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(notifierTargetSchema),
  },
} as const satisfies Record<string, Operation>;
