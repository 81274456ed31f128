// The table of operations: each is `POST /api/v1/<name>`. Routes, OpenAPI and the client's types derive from it.

import { z } from 'zod';
import { circumstancesSchema, deliverySchema, traceEntrySchema } from '../delivery.ts';
import { eventSchema, hex64 } from '../event.ts';
import { fileLeaseOperations } from '../file-leases.ts';
import { fileOperations } from '../files.ts';
import { handleSchema } from '../handles.ts';
import { huddleOperations } from '../huddles.ts';
import { limits } from '../limits.ts';
import { memoryOperations } from '../memory.ts';
import { notifierOperations } from '../notifiers.ts';
import { proofOperations } from '../proof.ts';
import {
  agentSchema,
  approvalSchema,
  channelSchema,
  hostSchema,
  memberSchema,
  messageSchema,
  respondToSchema,
} from '../shapes.ts';
import { DAY, MINUTE } from '../time.ts';
import { workflowOperations, workflowSchema } from '../workflows.ts';
import { overviewOperations } from './overview.ts';
import { postOperations } from './posts.ts';

export interface Operation {
  summary: string;
  input: z.ZodType;
  output: z.ZodType;
}

const nothing = z.object({});
const ref = z.string().trim().min(1).max(200);
const id = z.object({ id: ref.describe('The id of a message or a delivery, or a unique prefix of it.') });
const name = z.object({ name: ref.describe('A handle or a public key.') });
const channelRef = ref.describe('A name, an id, a unique prefix of an id, or @handle for a DM.');
const deliveries = z.array(deliverySchema);
const standings = z.object({ id: hex64, deliveries });
const party = z.object({ name: z.string(), pubkey: hex64, type: z.enum(['person', 'agent']) });
const link = z.object({ url: z.string(), expiresAt: z.number(), warnings: z.array(z.string()) });

export const operations = {
  token: {
    summary: 'Trade one NIP-98 signature for a short-lived bearer token.',
    input: nothing,
    output: z.object({ token: z.string(), expiresAt: z.number() }),
  },
  me: {
    summary: 'Who the caller is, and where.',
    input: nothing,
    output: z.object({
      workspace: hex64,
      url: z.string(),
      me: memberSchema,
      ownerPubkey: hex64.nullable(),
      diskTrouble: z.string().nullable().describe('Why the relay refuses new messages, while it lacks room for them.'),
    }),
  },
  who: { summary: 'Everyone in the workspace.', input: nothing, output: z.array(memberSchema) },
  workspace: {
    summary: 'What who, agents.list and channels.list give, in one call.',
    input: nothing,
    output: z.object({
      members: z.array(memberSchema),
      agents: z.array(agentSchema),
      channels: z.array(channelSchema),
    }),
  },
  'members.get': { summary: 'One person or agent.', input: name, output: memberSchema },

  draft: {
    summary: 'Who a text would reach, and the tags to sign it with. Stores nothing.',
    input: z.object({
      channel: channelRef,
      text: z.string(),
      replyTo: ref.optional(),
      aside: z.boolean().optional().describe('Ask nobody who is not mentioned.'),
      now: z
        .boolean()
        .optional()
        .describe('It corrects a running turn, so without replyTo it goes in the thread of that turn.'),
    }),
    output: z.object({
      channel: channelSchema,
      tags: z.array(z.array(z.string())),
      recipients: z.array(
        party.extend({
          mentioned: z.boolean(),
          state: z.string(),
          reason: z.string().nullable(),
          circumstances: circumstancesSchema,
        }),
      ),
      outsiders: z.array(party).describe('Mentioned, but not in this DM or Solo chat, and so not reached.'),
      warnings: z.array(z.string()),
    }),
  },
  publish: {
    summary: 'Store a signed event, and say how each recipient stands. A repeat returns the first result.',
    input: z.object({ event: eventSchema }),
    output: standings.extend({ warnings: z.array(z.string()), channel: z.string().nullable() }),
  },

  'channels.list': {
    summary: 'The channels that the caller can read.',
    input: nothing,
    output: z.array(channelSchema),
  },
  'channels.get': { summary: 'One channel.', input: z.object({ channel: channelRef }), output: channelSchema },
  'messages.get': {
    summary: 'One message, with the parts of a long answer joined.',
    input: id,
    output: messageSchema,
  },
  'messages.list': {
    summary: "A channel's or a thread's newest messages, oldest first, with replies and notices.",
    input: z.object({
      channel: channelRef,
      thread: ref.optional(),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(50),
      beforeSeq: z.int().positive().optional(),
    }),
    output: z.object({
      messages: z.array(messageSchema),
      more: z.boolean(),
      head: z.int().describe('Follow from this sequence number to miss nothing.'),
    }),
  },
  search: {
    summary: 'Messages that have all the words of a text, best match first.',
    input: z.object({
      text: z.string().trim().min(1).max(1000),
      channel: channelRef.optional(),
      limit: z.int().min(1).max(limits.eventsPerFilter).default(20),
    }),
    output: z.array(messageSchema),
  },
  ...postOperations,
  ...fileOperations,
  ...memoryOperations,

  deliveries: {
    summary: 'How the deliveries of a message stand.',
    input: id,
    output: standings.extend({ head: z.int().describe('Follow receipts from this sequence number.') }),
  },
  why: {
    summary: "Each recipient's story.",
    input: id,
    output: z.object({
      id: hex64,
      now: z.number(),
      deliveries: z.array(
        deliverySchema.extend({
          trace: z.array(traceEntrySchema),
          caused: deliveries.describe('The asks that the recipient made while working on it.'),
          unreadResults: z.array(hex64).describe('For the agent that asked: its results that no turn has taken.'),
          kept: z.string().nullable().describe("A refused answer's text, for the agent's owner."),
        }),
      ),
    }),
  },
  inbox: {
    summary: 'Open deliveries to the caller, and escalated ones that the caller was told of.',
    input: nothing,
    output: z.object({
      deliveries: z.array(deliverySchema.extend({ text: z.string() })),
      agents: z.array(agentSchema).describe("The caller's agents that have crashed or need a login."),
      approvals: z.array(approvalSchema),
      workflows: z.array(workflowSchema).describe("The caller's workflows whose last run failed."),
      escalations: z.array(
        z.object({
          agent: z.string(),
          count: z.int(),
          since: z.number(),
          deliveries: deliveries.describe('The oldest few that the caller may read.'),
        }),
      ),
    }),
  },
  sent: {
    summary: "The caller's newest deliveries to others, with all that are open first.",
    input: z.object({ limit: z.int().min(1).max(limits.eventsPerFilter).default(100) }),
    output: z.object({ deliveries, pending: z.int(), left: z.int() }),
  },
  retry: {
    summary: 'Reopen a bad outcome, release a held delivery, or hand an ask to another agent.',
    input: id.extend({
      to: ref.optional().describe('The agent to hand it to.'),
      consents: z
        .array(eventSchema)
        .max(limits.mentions)
        .default([])
        .describe("The owner's word for each declined ask that is to run once."),
    }),
    output: standings,
  },
  cancel: { summary: 'Cancel a delivery and all that it caused.', input: id, output: standings },
  resume: { summary: 'Give a chain that ran out of budget a new one.', input: id, output: standings },
  ack: { summary: 'Close a delivery to the caller: seen, nothing to say.', input: id, output: standings },
  seen: {
    summary: 'Say that a person has seen these messages, which acks those that wait for no reply.',
    input: z.object({ messages: z.array(hex64).max(limits.eventsPerFilter) }),
    output: nothing,
  },

  'agents.list': { summary: 'Every agent and its status.', input: nothing, output: z.array(agentSchema) },
  'agents.get': { summary: 'One agent and its status.', input: name, output: agentSchema },
  'agents.add': {
    summary: "Admit an outside agent of the caller's. It joins general.",
    input: z.object({
      profile: eventSchema.describe("The agent's kind 0, signed by it, with its name and the caller's auth tag."),
      respondTo: respondToSchema.default('owner'),
    }),
    output: agentSchema,
  },
  'agents.remove': { summary: 'Remove an agent. What waits for it fails.', input: name, output: agentSchema },
  'commands.get': {
    summary: 'Whether the host has carried out a control command (kind 3701).',
    input: z.object({ id: hex64 }),
    output: z.object({
      state: z.enum(['pending', 'done', 'failed']),
      error: z.string().nullable(),
      result: z.string().nullable(),
    }),
  },
  'hosts.list': { summary: "The caller's hosts.", input: nothing, output: z.array(hostSchema) },
  'hosts.remove': {
    summary: 'Unpair a host for good. Its agents are removed with it, since it holds their keys.',
    input: z.object({ name: ref.describe('Its name or its public key.') }),
    output: z.object({ name: z.string(), pubkey: hex64, agents: z.array(z.string()) }),
  },
  'approvals.list': {
    summary: 'The requests that wait for the caller.',
    input: nothing,
    output: z.array(approvalSchema),
  },
  'approvals.get': {
    summary: 'One of them, by a unique prefix of its id.',
    input: z.object({ id: ref }),
    output: approvalSchema,
  },
  ...overviewOperations,

  'links.invite': {
    summary: 'A link that admits newcomers.',
    input: z.object({
      ttlMs: z
        .int()
        .min(MINUTE)
        .max(30 * DAY)
        .default(3 * DAY),
      uses: z.int().positive().default(1),
    }),
    output: link,
  },
  'links.signIn': {
    summary: "A single-use link that holds the caller's key, sealed under a secret that the relay never sees.",
    input: z.object({ sealed: z.string().max(1000) }),
    output: link,
  },
  'links.pair': { summary: "A single-use link that makes a key the caller's host.", input: nothing, output: link },
  'links.claim': {
    summary: 'Use a link. Any key may call this: it is how a key gets in.',
    input: z.object({ code: ref, name: handleSchema.optional() }),
    output: z.discriminatedUnion('type', [
      z.object({ type: z.literal('invite'), workspace: hex64, name: z.string() }),
      z.object({ type: z.literal('signIn'), workspace: hex64, sealed: z.string() }),
      z.object({ type: z.literal('pair'), workspace: hex64, owner: hex64 }),
    ]),
  },
  ...notifierOperations,
  ...huddleOperations,
  ...fileLeaseOperations,
  ...workflowOperations,
  ...proofOperations,
} as const satisfies Record<string, Operation>;

export type OperationName = keyof typeof operations;
export type Input<Name extends OperationName> = z.input<(typeof operations)[Name]['input']>;
export type Output<Name extends OperationName> = z.output<(typeof operations)[Name]['output']>;
