// What operations return. These shapes change only by addition. Times are Unix milliseconds.

import { z } from 'zod';
import type { respondToSchema } from './agent-settings.ts';
import { displayNames } from './display-names.ts';
import { hex64 } from './event.ts';
import { attachmentSchema } from './files.ts';
import { autonomySchema, harnessSchema } from './terminal-chats.ts';

export const relayRoleSchema = z.enum(['owner', 'admin', 'member']);
export type RelayRole = z.infer<typeof relayRoleSchema>;

export const channelRoleSchema = z.enum(['owner', 'admin', 'member', 'bot', 'guest']);
export type ChannelRole = z.infer<typeof channelRoleSchema>;

/** Whom an agent answers. */
export type RespondTo = z.infer<typeof respondToSchema>;

/** How a host runs an agent. `unrestricted` means with no sandbox and with `--allow all`. */
export const confinementSchema = z.enum(['sandboxed', 'unsandboxed', 'unrestricted']);
export type Confinement = z.infer<typeof confinementSchema>;

export type AgentStatus =
  'asleep' | 'starting' | 'idle' | 'working' | 'stalled' | 'held' | 'crashed' | 'stopped' | 'offline';

/** The fields that a terminal chat has in addition to those of any member. */
const chatSchema = z.object({
  session: z.string(),
  harness: harnessSchema.nullable().describe('Null if it joined by hand.'),
  autonomy: autonomySchema.describe("The level after applying its rooms' caps."),
  rooms: z.array(z.string()).describe("The chat's rooms that you may read."),
  lastSeen: z.number().nullable(),
});
export type ChatView = z.infer<typeof chatSchema>;

export const memberSchema = z.object({
  ...chatSchema.partial().shape,
  name: z.string(),
  pubkey: hex64,
  type: z.enum(['person', 'agent']),
  owner: z.string().nullable(),
  role: relayRoleSchema.nullable(),
  status: z.string().describe("An agent's status, or a person's presence."),
  archived: z.boolean(),
});
export type MemberView = z.infer<typeof memberSchema>;

/** Since midnight on the agent's host. Tokens and cost are null where the runtime does not report them. */
export const usageSchema = z.object({ turns: z.int(), tokens: z.number().nullable(), costUsd: z.number().nullable() });
export type Usage = z.infer<typeof usageSchema>;

export const hostSchema = z.object({
  name: z.string(),
  pubkey: hex64,
  online: z.boolean(),
  silentSince: z.number().nullable(),
  awaitsConfirmation: z
    .literal(true)
    .optional()
    .describe("Set while it does not obey its owner's new key: until `wilco hosts confirm` is run on its machine."),
});
export type HostView = z.infer<typeof hostSchema>;

export const agentSchema = z.object({
  name: z.string(),
  pubkey: hex64,
  owner: z.string(),
  status: z.string(),
  reason: z.string().nullable(),
  pid: z.int().nullable(),
  type: z.enum(['hosted', 'outside', 'chat']),
  respondTo: z.union([z.string(), z.array(z.string())]).describe('owner, anyone, nobody, or a list of handles.'),
  hosts: z.array(hostSchema),
  awaitsConfirmation: z
    .literal(true)
    .optional()
    .describe("Set while it does not obey its owner's new key: until its host confirms it, or it is attested again."),
  sandbox: z.boolean().describe('Whether each of its hosts says that it runs the agent in a sandbox.'),
  queue: z.int().describe('How many open deliveries that you may see are not being worked on.'),
  tool: z.string().nullable().describe('The running tool. Only the owner gets this.'),
  progressAt: z.number().nullable().describe('When a running turn last showed progress.'),
  until: z.number().nullable().describe('When a held or crashed agent is tried again.'),
  restarts: z.int().describe('How often its runtime has died since its host started.'),
  usage: usageSchema.nullable().describe("Today's usage. Only the owner gets this."),
  lastError: z.object({ at: z.number(), text: z.string() }).nullable().describe('Only the owner gets this.'),
  displayNames,
});
export type AgentView = z.infer<typeof agentSchema>;

export const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  type: z.enum(['stream', 'dm', 'solo']),
  members: z.array(z.string()).describe('Handles.'),
  pubkeys: z.array(hex64).describe("The members' keys, in the same order."),
  private: z.boolean(),
  archived: z.boolean(),
  topic: z.string().nullable(),
  creator: hex64,
  cap: autonomySchema.optional().describe('The highest autonomy level for chats in this room, if one is set.'),
  token: z.string().optional().describe('The token whose asks this Solo chat holds, as `token:OWNER/NAME`.'),
  displayNames,
});
export type ChannelView = z.infer<typeof channelSchema>;

export const messageSchema = z.object({
  id: hex64,
  channel: z.string(),
  thread: hex64.describe("Its root's id."),
  from: z.string(),
  text: z.string(),
  at: z.number(),
  notice: z.string().nullable(),
  replyTo: hex64.nullable(),
  pubkey: hex64,
  seq: z.int(),
  edited: z.boolean(),
  files: z.array(attachmentSchema),
  workflow: z.string().nullable().describe('The name of the workflow that posted it for its author.'),
  removedMentions: z
    .array(z.string())
    .optional()
    .describe('The handles in the text that meant members who have since been removed.'),
  displayNames,
});
export type MessageView = z.infer<typeof messageSchema>;
