// Agents that have a key and settings on this host, and are waiting for an attestation from an owner on another
// machine.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import { type AgentSpec, agentSpecSchema } from '../../home/agents.ts';
import { readJson, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { Key } from '../../protocol/keys.ts';

const fileSchema = z.object({
  spec: agentSpecSchema,
  nsec: z.string(),
  byHand: z.boolean(),
  isEdit: z.boolean().default(false),
  warnings: z.array(z.string()).default([]),
});

export interface PreparedAgent {
  spec: AgentSpec;
  key: Key;
  /** The agent was set up on this machine, so its owner could not recreate it remotely. */
  byHand: boolean;
  /** It changes an existing agent, so a later agent of that name must not get its key or its settings. */
  isEdit: boolean;
  /** What the owner is told once the agent is placed. */
  warnings: string[];
}

const pathOf = (home: Home, name: string): string => home.path('prepared', `${name}.json`);

export function readPrepared(home: Home, name: string): PreparedAgent | undefined {
  const path = pathOf(home, name);
  const file = readJson(path, fileSchema);
  if (!file) return undefined;
  const { nsec, ...prepared } = file;
  return { ...prepared, key: Key.parse(nsec, `The key in ${path}`) };
}

export const savePrepared = (home: Home, { key, ...prepared }: PreparedAgent): void =>
  writeJson(pathOf(home, prepared.spec.name), { ...prepared, nsec: key.exportNsec() });

export const removePrepared = (home: Home, name: string): void => rmSync(pathOf(home, name), { force: true });
