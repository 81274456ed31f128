// Workflows as clients see them. The format of a workflow file is in workflow/.
import { z } from 'zod';
import { findTag, hex64, type NostrEvent, type Tag, type Template, tagValue } from './event.ts';
import { Kind } from './kinds.ts';

export const HOOKS_PATH = '/hooks';

export const hookBodySchema = z.record(z.string(), z.unknown(), 'the body must be a JSON object');

export const saveWorkflow = (id: string, channel: string, source: string): Template => ({
  kind: Kind.workflow,
  tags: [
    ['d', id],
    ['h', channel],
  ],
  content: source,
});

/** `body` is JSON, and is used in place of a webhook's body. */
export const runWorkflow = (id: string, body = ''): Template => ({
  kind: Kind.runWorkflow,
  tags: [['d', id]],
  content: body,
});

/** Tags on an event that the relay signs for a workflow: the workflow's author, and the run and step that wrote it. */
export interface Byline {
  author: string;
  workflow: string;
  name: string;
  run: string;
  step: string;
}

export const bylineTags = ({ author, workflow, name, run, step }: Byline): Tag[] => [
  ['p', author, '', 'owner'],
  ['buzz:workflow', 'true'],
  ['buzz:workflow-owner', author],
  ['workflow', workflow, name, run, step],
];

/** A byline counts only on an event that the relay signed. */
export function readByline(event: Pick<NostrEvent, 'pubkey' | 'tags'>, relay: string): Byline | null {
  const author = event.pubkey === relay ? tagValue(event, 'buzz:workflow-owner') : undefined;
  if (author === undefined) return null;
  const [, workflow = '', name = '', run = '', step = ''] = findTag(event, 'workflow') ?? [];
  return { author, workflow, name, run, step };
}

/** An event's author: its signer, or the author of the workflow that posted it. */
export const authorOf = (event: Pick<NostrEvent, 'pubkey' | 'tags'>, relay: string): string =>
  readByline(event, relay)?.author ?? event.pubkey;

export const runSchema = z.object({
  id: hex64,
  state: z
    .enum(['pending', 'waiting', 'done', 'failed', 'cancelled'])
    .describe('`waiting` means that the run is in a delay step.'),
  trigger: z.enum(['message_posted', 'reaction_added', 'schedule', 'webhook', 'manual']),
  at: z.number(),
  until: z.number().nullable().describe('When a delay ends.'),
  error: z.string().nullable(),
  messages: z.array(hex64).describe('The ids of the messages that the run has posted.'),
});
export type RunView = z.infer<typeof runSchema>;

export const workflowSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  channel: z.string(),
  channelName: z.string(),
  author: z.string(),
  enabled: z.boolean(),
  trigger: z.string().describe('A description of what triggers the workflow.'),
  nextAt: z.number().nullable(),
  lastRun: runSchema.nullable().describe('The latest run that has ended.'),
  webhook: z
    .object({ url: z.string(), secret: z.string() })
    .nullable()
    .describe("Only the workflow's author and the author's owner get this."),
  source: z.string(),
  event: hex64.describe('The id of the event that holds this version.'),
  savedAt: z.number(),
});
export type WorkflowView = z.infer<typeof workflowSchema>;

export const formatWorkflowChannel = ({ channelName }: WorkflowView): string =>
  channelName.startsWith('@') ? channelName : `#${channelName}`;
