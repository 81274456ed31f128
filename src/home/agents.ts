// The agents of this home's host. Each has one private file, named by public key because a handle can pass to another
// agent.
import { existsSync, rmSync } from 'node:fs';
import { z } from 'zod';
import { dailyLimitSchema, mcpServerSchema, respondToSchema } from '../protocol/agent-settings.ts';
import { authTagSchema } from '../protocol/attestation.ts';
import { Key } from '../protocol/keys.ts';
import type { Confinement } from '../protocol/shapes.ts';
import { MINUTE } from '../protocol/time.ts';

import { cachingJsonReader, listFolder, readJson, readText, writeJson, writePrivate } from './files.ts';

import type { Home } from './home.ts';

export const presetNames = ['claude', 'codex', 'gemini', 'opencode', 'goose', 'pi', 'hermes'] as const;
export type PresetName = (typeof presetNames)[number];

export const allowSchema = z.enum(['ask', 'edits', 'all']);
export type Allow = z.infer<typeof allowSchema>;

export type DailyLimit = z.infer<typeof dailyLimitSchema>;
export type McpServerSpec = z.infer<typeof mcpServerSchema>;

/**
 * Wilco's own tools need no approval. Runtimes join a server's name and a tool's with underscores, and some ignore
 * case, so a server called `Wilco` or `wilco_x` could pass its tools off as Wilco's.
 */
export const isReservedServerName = (name: string): boolean => /^wilco(_|$)/i.test(name);

const serverNameSchema = z
  .string()
  .regex(/^[a-z\d][\w-]*$/i)
  .refine((name) => !isReservedServerName(name));

export const agentSpecSchema = z.object({
  name: z.string(),
  runtime: z.object({ type: z.enum(['acp', 'exec']), command: z.string().trim().min(1) }),
  cwd: z.string(),
  env: z.record(z.string(), z.string()),
  respondTo: respondToSchema,
  parallel: z.int().min(1).max(64),
  /** The preset that `runtime` was made from. */
  preset: z.enum(presetNames).nullable().default(null),
  model: z.string().trim().min(1).nullable().default(null),
  /** How hard the model thinks, in the runtime's own terms. */
  effort: z.string().trim().min(1).nullable().default(null),
  /** By name. */
  mcpServers: z.record(serverNameSchema, mcpServerSchema).default({}),
  instructions: z.string().nullable().default(null),
  /** The folder of a Hermes profile. */
  profile: z.string().min(1).nullable().default(null),
  allow: allowSchema.default('edits'),
  /** Null for the default of its kind of runtime. Read it with `isSandboxed`. */
  sandbox: z.boolean().nullable().default(null),
  /** What its sandbox opens besides the defaults. */
  readable: z.array(z.string()).default([]),
  writable: z.array(z.string()).default([]),
  network: z.array(z.string()).default([]),
  unixSockets: z.boolean().default(false),
  /** It works on each task in a git worktree of its own, made from the repository at `cwd`. */
  worktree: z.boolean().default(false),
  /** A shell line that runs once in each new worktree. */
  setup: z.string().trim().min(1).nullable().default(null),
  /** A shell line that the host runs on each revision, and its time limit in milliseconds. */
  check: z.string().trim().min(1).nullable().default(null),
  checkTimeout: z
    .number()
    .positive()
    .default(15 * MINUTE),
  dailyLimit: dailyLimitSchema.nullable().default(null),
  /** The folders where programs were found when the agent was added. The host's own PATH may not have them. */
  path: z.array(z.string()).default([]),
});
/** An `AgentSpec` in which the fields with defaults are optional. */
export type NewAgent = z.input<typeof agentSpecSchema>;
export type AgentSpec = z.infer<typeof agentSpecSchema>;

const fileSchema = agentSpecSchema.extend({ nsec: z.string(), authTag: authTagSchema });

export interface HostedAgent extends Omit<z.infer<typeof fileSchema>, 'nsec'> {
  key: Key;
}

/** The key that its owner had when the agent was last placed. See `readOwnerKeys` for the keys that they have now. */
export const attesterOf = (agent: Pick<HostedAgent, 'authTag'>): string => agent.authTag[1];

/** A model chooses what an ACP server runs, whereas an exec command is the owner's own program. */
export const isSandboxed = ({ sandbox, runtime }: Pick<AgentSpec, 'sandbox' | 'runtime'>): boolean =>
  sandbox ?? runtime.type === 'acp';

export function confinementOf(agent: Pick<AgentSpec, 'sandbox' | 'runtime' | 'allow'>): Confinement {
  if (isSandboxed(agent)) return 'sandboxed';
  return agent.allow === 'all' ? 'unrestricted' : 'unsandboxed';
}

export const answersOnlyOwner = ({ respondTo }: Pick<AgentSpec, 'respondTo'>): boolean =>
  respondTo === 'owner' || respondTo === 'nobody';

export const agentPath = (home: Home, pubkey: string): string => home.path('agents', `${pubkey}.json`);

/**
 * A host reads an agent's file in every turn. Without this cache, deriving the public key would take most of that time.
 */
const keyCache = new Map<string, Key>();

const readAgentFile = cachingJsonReader(fileSchema);

export function readAgent(home: Home, pubkey: string): HostedAgent | undefined {
  const path = agentPath(home, pubkey);
  const file = readAgentFile(path);
  if (!file) return undefined;
  const { nsec, ...agent } = file;
  const key = keyCache.get(nsec) ?? Key.parse(nsec, `The key in ${path}`);
  keyCache.set(nsec, key);
  return { ...agent, key };
}

export const listAgentPubkeys = (home: Home): string[] =>
  listFolder(home.path('agents')).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);

/** Leaves out an agent whose file is damaged. Its own turns and `wilco doctor` report that. */
export const listAgents = (home: Home): HostedAgent[] =>
  listAgentPubkeys(home).flatMap((pubkey) => {
    try {
      return readAgent(home, pubkey) ?? [];
    } catch {
      return [];
    }
  });

/** The folders of the owner's choice that the agent's sandbox lets it change. */
export const writableFoldersOf = (agent: AgentSpec): string[] =>
  isSandboxed(agent) ? [...(agent.worktree ? [] : [agent.cwd]), ...agent.writable] : [];

const writableFoldersPath = (home: Home, pubkey: string): string => home.path('run', 'writable', `${pubkey}.json`);

/** Keeps a copy outside the agent's file, because the host must distrust these folders even if that file is damaged. */
export function recordWritableFolders(home: Home, agent: HostedAgent): void {
  const [path, text] = [writableFoldersPath(home, agent.key.pubkey), JSON.stringify(writableFoldersOf(agent))];
  if (!existsSync(path) || readText(path) !== text) writePrivate(path, text);
}

/** Those of every agent. Throws if an agent's file is damaged and its folders are not on record. */
export const listWritableFolders = (home: Home): string[] =>
  listAgentPubkeys(home).flatMap((pubkey) => {
    try {
      const agent = readAgent(home, pubkey);
      return agent ? writableFoldersOf(agent) : [];
    } catch (error) {
      const recorded = readJson(writableFoldersPath(home, pubkey), z.array(z.string()));
      if (recorded) return recorded;
      throw error;
    }
  });

export function saveAgent(home: Home, agent: HostedAgent): void {
  const { key, ...fields } = agent;
  recordWritableFolders(home, agent);
  writeJson(agentPath(home, key.pubkey), { ...fields, nsec: key.exportNsec() });
}

export function removeAgent(home: Home, pubkey: string): void {
  for (const path of [agentPath(home, pubkey), writableFoldersPath(home, pubkey)]) rmSync(path, { force: true });
}
