// Notifiers: the addresses that a person's alerts are pushed to.
import { z } from 'zod';

export const notifierKinds = ['ntfy', 'slack', 'discord', 'webhook'] as const;
export const notifierKindSchema = z.enum(notifierKinds);
export type NotifierKind = z.infer<typeof notifierKindSchema>;

export const notifierTargetSchema = z.object({
  kind: notifierKindSchema,
  url: z.string(),
  secret: z.string().nullable().describe("ntfy's access token, or the key that signs a generic webhook."),
  allowPrivate: z.boolean(),
});
/** Everything needed to send to a notifier. */
export type NotifierTarget = z.infer<typeof notifierTargetSchema>;

export type PushType =
  | 'escalation'
  | 'approval'
  | 'question'
  | 'outcome'
  | 'finished'
  | 'reminder'
  | 'workflow'
  | 'key'
  | 'relay_down'
  | 'test';

export interface Push {
  /** The same for each try, so that a receiver can drop a repeat. */
  id: string;
  type: PushType;
  line: string;
  link: string;
  /** How many notifications this push covers. */
  count: number;
  /** The message or command concerned, if the notifier asks for that. */
  text: string | null;
}
