// Notifiers: where a person's bad news is pushed.
import { z } from 'zod';
import type { Operation } from './operations/index.ts';

export const notifierKinds = ['ntfy', 'slack', 'discord', 'webhook'] as const;
export const notifierKindSchema = z.enum(notifierKinds);
export type NotifierKind = z.infer<typeof notifierKindSchema>;

const address = z
  .url({ protocol: /^https?$/, error: 'an address begins with https:// or http://' })
  .max(2000)
  .describe('For a Slack or Discord webhook this is a secret.');

const targetSchema = z.object({
  kind: notifierKindSchema,
  url: z.string(),
  secret: z.string().nullable().describe("ntfy's access token, or the key that signs a generic webhook."),
  allowPrivate: z.boolean(),
});
/** All that it takes to send to a notifier. */
export type Target = z.infer<typeof targetSchema>;

export type PushType = 'escalation' | 'approval' | 'outcome' | 'finished' | 'workflow' | 'relay_down' | 'test';

export interface Push {
  /** The same for each try, so that a receiver can drop a repeat. */
  id: string;
  type: PushType;
  line: string;
  link: string;
  /** How many things it stands for. */
  count: number;
  /** The message or command concerned, if the notifier asks for that. */
  text: string | null;
}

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

const id = z.object({ id: z.string().trim().min(1).max(200).describe('Its id, a unique prefix of it, or its kind.') });

export const notifierOperations = {
  'notifiers.add': {
    summary: "Push the caller's bad news to an address. It replaces one of theirs at the same address.",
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
  'notifiers.list': { summary: "The caller's notifiers.", input: z.object({}), output: z.array(notifierSchema) },
  'notifiers.test': { summary: 'Send one a push now. `error` says how it went.', input: id, output: notifierSchema },
  'notifiers.remove': { summary: 'Remove one, with all that waits for it.', input: id, output: notifierSchema },
  'notifiers.allow': {
    summary: "Let everyone's notifiers reach one private origin, or take that back. For the workspace's owner.",
    input: z.object({ url: address, allowed: z.boolean().default(true) }),
    output: z.object({ origins: z.array(z.string()).describe('All that are allowed now.') }),
  },
  'notifiers.export': {
    summary: "The caller's notifiers with their secrets, by which a keeper can call them while the relay is down.",
    input: z.object({}),
    output: z.array(targetSchema),
  },
} as const satisfies Record<string, Operation>;
