// What a host tells its owner, as the results of the commands `survey` and `settings`.
import { z } from 'zod';
import { WilcoError } from './errors.ts';
import { didYouMean } from './nearest.ts';
import type { AgentView, HostView } from './shapes.ts';
import { respondToSchema } from './shapes.ts';

export const surveySchema = z.object({
  runtimes: z.array(
    z.object({
      preset: z.string(),
      title: z.string(),
      /** `installable`: nothing of it is there, but the host can install all that it takes. */
      state: z.enum(['found', 'installable', 'missing']),
      /** The commands that install it, where that is up to the user, and that log it in. */
      install: z.string().nullable(),
      login: z.string(),
      warning: z.string().nullable(),
      /** Null for a runtime that has no such thing. */
      profiles: z.array(z.object({ name: z.string(), path: z.string() })).nullable(),
    }),
  ),
});
export type Survey = z.infer<typeof surveySchema>;
export type FoundRuntime = Survey['runtimes'][number];

/** A command line and variables may hold secrets, and a result passes through the relay. So they are not here. */
export const settingsSchema = z.object({
  /** Null if it runs a command of its own. */
  preset: z.string().nullable(),
  cwd: z.string(),
  model: z.string().nullable(),
  profile: z.string().nullable(),
  respondTo: respondToSchema,
});
export type AgentSettings = z.infer<typeof settingsSchema>;

/** Whom a chat is to answer. With `besides`, a list adds to those whom it answers already. */
export const admissionSchema = z.object({ chat: z.string(), whom: respondToSchema, besides: z.boolean() });
export type Admission = z.infer<typeof admissionSchema>;

/** One of a person's hosts, by its name or its public key. */
export function findHostIn<Host extends { name: string; pubkey: string }>(hosts: Host[], name: string): Host {
  const host = hosts.find((it) => it.name === name.toLowerCase() || it.pubkey === name);
  if (host) return host;
  const names = hosts.map((it) => it.name);
  const fix = '`wilco hosts` lists yours, and `wilco invite --host` pairs another.';
  throw new WilcoError('not_found', `You have no host ${name}.${didYouMean(name, names)} ${fix}`);
}

export const agentsOn = ({ pubkey }: HostView, agents: AgentView[]): string[] =>
  agents.filter(({ hosts }) => hosts.some((host) => host.pubkey === pubkey)).map(({ name }) => name);
