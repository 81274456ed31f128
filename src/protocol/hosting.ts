// The results that a host returns to its owner for the commands `survey` and `settings`.
import { z } from 'zod';
import { didYouMean } from './did-you-mean.ts';
import { WilcoError } from './errors.ts';
import type { AgentView, HostView } from './shapes.ts';
import { respondToSchema } from './shapes.ts';

export const surveySchema = z.object({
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
 * The command line and environment variables are left out: they may contain secrets, and the relay sees this result.
 */
export const settingsSchema = z.object({
  /** Null if the agent runs a custom command. */
  preset: z.string().nullable(),
  cwd: z.string(),
  model: z.string().nullable(),
  profile: z.string().nullable(),
  respondTo: respondToSchema,
});
export type AgentSettings = z.infer<typeof settingsSchema>;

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
