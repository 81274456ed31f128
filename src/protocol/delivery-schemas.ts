// The schemas of a delivery as clients see it. They are apart from delivery.ts, which every command loads, because they
// and their imports take milliseconds to build.

import { z } from 'zod';
import { verdictSchema } from './approvals.ts';
import { purposeSchema, stateSchema } from './delivery.ts';
import { displayNames } from './display-names.ts';
import { hex64 } from './event.ts';
import { externalSourceSchema } from './external.ts';
import { approvalKindSchema } from './rules.ts';
import { hostSchema } from './shapes.ts';
import { automaticTypeSchema } from './tasks.ts';

export const deadlineSchema = z.object({
  at: z.number(),
  what: z.enum(['retry', 'delayed', 'stall', 'end_attempt', 'deny', 'escalate', 'expire']),
});

const core = {
  id: hex64,
  message: hex64,
  to: z.string().describe('A handle.'),
  purpose: purposeSchema,
  state: stateSchema,
  reason: z.string().nullable(),
  attempt: z.int(),
  revision: z.int(),
};

export const traceEntrySchema = z.object({
  at: z.number(),
  state: stateSchema,
  reason: z.string().nullable(),
  attempt: z.int(),
  notice: z.string().nullable().describe('The code of the notice for this change, if there is one.'),
  verdict: verdictSchema.optional().describe("If the change is the owner's decision on a request for approval."),
});

/** The content of a receipt (kind 3700). */
export const receiptSchema = z.object({ ...core, ...traceEntrySchema.shape, answer: hex64.nullable() });

/** The details needed to explain a delivery's state and reason. */
export const circumstancesSchema = z.object({
  type: z.enum(['person', 'hosted', 'outside', 'chat']),
  viewer: z.string().nullable().describe('The handle of the reader. Null if this is shown to everyone in a channel.'),
  owner: z.string().nullable(),
  channelName: z.string(),
  hiddenFromOwner: z.boolean().describe("Whether the agent's owner cannot read that channel."),
  host: hostSchema.nullable(),
  terminal: z.string().nullable().describe('For a chat: its harness, its repository and its host.'),
  until: z.number().nullable().describe('When a quota resets.'),
  progressAt: z.number().nullable(),
  tool: z.string().nullable(),
  detail: z.string().nullable().describe("Error text. Only the agent's owner gets it, unless the relay wrote it."),
  refusalReason: z.string().nullable().describe('For a refused answer: the code of the refusal, if it has one.'),
  waitsFor: z
    .array(z.string())
    .describe('For a delegated delivery: the handles of the members whose answers it waits for.'),
  stuckOn: z
    .object({ id: hex64, to: z.string(), reason: z.string() })
    .nullable()
    .describe('For a delegated delivery: a stuck delivery that it depends on.'),
  tells: z.array(z.string()).describe('The handles of the people who are notified if the delivery escalates.'),
  approvalKind: approvalKindSchema.optional().describe('While a request for approval waits: its kind.'),
  sandboxFailed: z
    .literal(true)
    .optional()
    .describe("Set if the delivery is held because the agent's sandbox cannot start."),
  refusedToken: z.string().optional().describe('Set if the chain began with a token that may not ask this agent.'),
  sandboxRefusal: z
    .object({
      askers: z.array(z.string()).describe('The handles of the sandboxed agents behind the ask.'),
      respondTo: z.array(z.string()).nullable().describe('The list that would allow them. Null if it answers anyone.'),
    })
    .optional()
    .describe('Set if the ask was declined only because the recipient has no sandbox and `--allow all`.'),
  resetRefusal: z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('host'), host: z.string() }),
      z.object({ type: z.literal('attestation'), agent: z.string() }),
      z.object({ type: z.literal('list'), person: z.string(), respondTo: z.array(z.string()) }),
      z.object({ type: z.literal('earlierKey'), person: z.string() }),
    ])
    .optional()
    .describe(
      "Set if a reset of the asker's key is why it is declined: what must be told of the new key, or whose earlier key asked.",
    ),
  deniedBy: z.string().optional().describe('From a denial until the next tool runs: who denied the request.'),
  blockedBy: z
    .enum(['approval', 'question'])
    .optional()
    .describe('For a delivery behind other work: what that work waits for, if it waits for a person.'),
  answerers: z
    .array(z.string())
    .optional()
    .describe("While the runtime's question waits: the handles of the people who may answer it."),
  displayNames,
});

export const deliverySchema = z.object({
  ...core,
  from: z.string(),
  origin: z.string(),
  displayNames,
  channel: z.string(),
  thread: hex64,
  chain: hex64,
  task: hex64,
  automatic: automaticTypeSchema.optional().describe("Set if the host does this by itself, for a task's revision."),
  external: externalSourceSchema
    .nullable()
    .describe('If the chain began with text that nobody signed: where that text came from.'),
  cause: hex64.nullable().describe('The delivery that the sender was working on.'),
  about: z
    .object({ ask: hex64, state: stateSchema, reason: z.string().nullable() })
    .nullable()
    .describe('For a result: its ask, and the status of that ask when the result was created.'),
  answer: hex64.nullable(),
  createdAt: z.number(),
  since: z.number().describe('When the delivery entered this state and reason.'),
  next: deadlineSchema.nullable(),
  circumstances: circumstancesSchema,
});
