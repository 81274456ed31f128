// The results that a host returns to its owner for the commands `survey` and `settings`.

import { z } from 'zod';
import { dailyLimitSchema, mcpServerSchema, respondToSchema, variablesSchema } from './agent-settings.ts';
import { didYouMean } from './did-you-mean.ts';
import { WilcoError } from './errors.ts';
import { shellQuote } from './explain.ts';
import type { AgentView, HostView } from './shapes.ts';

export const surveySchema = z.object({
  /** If the command names a directory: whether an agent there could work in worktrees. */
  isRepository: z.boolean().optional(),
  runtimes: z.array(
    z.object({
      preset: z.string(),
      title: z.string(),
      /** `installable`: the runtime is not there, but the host can install everything that it needs. */
      state: z.enum(['found', 'installable', 'missing']),
      /** The commands that install the runtime, if the user has to do that, and that log it in. */
      install: z.string().nullable(),
      login: z.string(),
      warning: z.string().nullable(),
      /** Null for a runtime that does not support profiles. */
      profiles: z.array(z.object({ name: z.string(), path: z.string() })).nullable(),
    }),
  ),
});
export type Survey = z.infer<typeof surveySchema>;
export type FoundRuntime = Survey['runtimes'][number];

/**
 * An agent's settings, as its owner reads them. The relay sees this result, so the host masks secrets first. An older
 * host leaves out the optional fields.
 */
export const settingsSchema = z.object({
  /** Null if the agent runs a custom command. */
  preset: z.string().nullable(),
  cwd: z.string(),
  model: z.string().nullable(),
  effort: z.string().nullable().default(null),
  profile: z.string().nullable(),
  respondTo: respondToSchema,
  runtime: z.object({ type: z.string(), command: z.string() }).optional(),
  env: variablesSchema.optional(),
  mcpServers: z.record(z.string(), mcpServerSchema).optional(),
  instructions: z.string().nullable().optional(),
  allow: z.string().optional(),
  sandbox: z.boolean().optional(),
  readable: z.array(z.string()).optional(),
  writable: z.array(z.string()).optional(),
  network: z.array(z.string()).optional(),
  unixSockets: z.boolean().optional(),
  worktree: z.boolean().optional(),
  setup: z.string().nullable().optional(),
  check: z.string().nullable().optional(),
  checkTimeout: z.number().optional(),
  parallel: z.int().optional(),
  dailyLimit: dailyLimitSchema.nullable().optional(),
});
export type AgentSettings = z.infer<typeof settingsSchema>;

/** The settings that have no masked parts, and that a form can therefore send back. */
export type EditableSettings = Pick<
  AgentSettings,
  'preset' | 'cwd' | 'model' | 'effort' | 'profile' | 'respondTo' | 'worktree'
>;

/** Whom a chat should answer. With `besides`, a list is added to the current list instead of replacing it. */
export const chatRespondToSchema = z.object({ chat: z.string(), whom: respondToSchema, besides: z.boolean() });
export type ChatRespondTo = z.infer<typeof chatRespondToSchema>;

/** Finds one of a person's hosts by its name or its public key. */
export function findHostIn<Host extends { name: string; pubkey: string }>(hosts: Host[], name: string): Host {
  const host = hosts.find((it) => it.name === name.toLowerCase() || it.pubkey === name);
  if (host) return host;
  const names = hosts.map((it) => it.name);
  const fix = 'Run `wilco hosts` to list your hosts, or `wilco invite --host` to pair another.';
  throw new WilcoError('not_found', `You have no host ${name}.${didYouMean(name, names)} ${fix}`);
}

export const agentsOn = ({ pubkey }: HostView, agents: AgentView[]): string[] =>
  agents.filter(({ hosts }) => hosts.some((host) => host.pubkey === pubkey)).map(({ name }) => name);

/** The result of the command `commands`: the slash commands that an agent's runtime offers. */
export const slashCommandsSchema = z.array(
  z.object({ name: z.string(), description: z.string(), hint: z.string().nullable() }),
);
export type SlashCommand = z.infer<typeof slashCommandsSchema>[number];

/** The command that pairs a machine by this link, and starts its host. */
export const pairCommand = (link: string): string => `wilco hosts pair ${shellQuote(link)}`;
