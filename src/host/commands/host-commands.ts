// Commands that let an owner on another machine add an agent to this host, or change one. No private key is sent.

import { homedir } from 'node:os';
import { z } from 'zod';
import { readAgent } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { authTagSchema } from '../../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import { handleSchema } from '../../protocol/handles.ts';
import type { Survey } from '../../protocol/hosting.ts';
import { Key } from '../../protocol/keys.ts';
import type { ProgressOptions } from '../provision/adapters.ts';
import { agentChangesSchema, applyAgentChanges, checkRemoteChanges } from '../provision/choices.ts';
import { placeAgent } from '../provision/place.ts';
import { type PreparedAgent, readPrepared, removePrepared, savePrepared } from '../provision/prepared.ts';
import { provision } from '../provision/provision.ts';
import { checkRemoteLimits } from '../provision/remote-limits.ts';
import { suitsWorktrees } from '../provision/suits-worktrees.ts';
import { surveyRuntimes } from '../provision/survey.ts';
import type { Command } from '../trust/verify.ts';

/** `agent` is set to change an agent that is already on this host. */
const prepareSchema = z.object({ changes: agentChangesSchema, agent: hex64.optional() });
export type PrepareRequest = z.infer<typeof prepareSchema>;

const placeSchema = z.object({ name: handleSchema, agent: hex64, authTag: authTagSchema });
type PlaceRequest = z.infer<typeof placeSchema>;

type BaseSettings = Pick<PreparedAgent, 'spec' | 'key' | 'byHand'>;

export function parseArguments<Schema extends z.ZodType>({ event, action }: Command, schema: Schema): z.output<Schema> {
  const parsed = jsonOf(schema).safeParse(event.content);
  if (parsed.success) return parsed.data;
  const fix = 'Run the same version of Wilco on both machines.';
  throw new WilcoError('user_error', `The host cannot read the ${action} command: ${firstIssue(parsed.error)}. ${fix}`);
}

/**
 * The settings that the changes apply to. A placed agent is never looked up by name, because a file with that name may
 * belong to a removed agent.
 */
function findBaseSettings(home: Home, { changes: { name, preset }, agent }: PrepareRequest): BaseSettings | undefined {
  if (!agent && preset) return undefined;
  const prepared = readPrepared(home, name);
  if (prepared?.byHand && (agent ? agent === prepared.key.pubkey : !prepared.isEdit)) return prepared;
  const placed = agent && readAgent(home, agent);
  if (placed) return { spec: placed, key: placed.key, byHand: false };
  const fix = `Give --runtime, or first run \`wilco agents add ${name}\` on the host's own machine.`;
  throw new WilcoError('not_found', `The host has no settings for ${name}. ${fix}`);
}

const survey = async (home: Home, directory: string): Promise<Survey> => ({
  ...surveyRuntimes(home),
  ...(directory !== '' && { isRepository: await suitsWorktrees(directory) }),
});

async function prepare(home: Home, request: PrepareRequest, progress: ProgressOptions): Promise<string> {
  checkRemoteChanges(request.changes);
  const base = findBaseSettings(home, request);
  if (!base && !request.changes.cwd) {
    const fix =
      "Give a project's directory on that machine, as in --cwd code/app, which is relative to your home there.";
    throw new WilcoError('user_error', `${request.changes.name} needs a directory to work in. ${fix}`);
  }
  const choices = applyAgentChanges(request.changes, base?.spec ?? {});
  checkRemoteLimits(home, choices, base?.spec);
  const warnings: string[] = [];
  const onWarning = (text: string): void => void warnings.push(text);
  // The runtime does not depend on the name or on who may ask, so it needs no new check and no restart.
  const spec =
    base && Object.keys(request.changes).every((setting) => setting === 'name' || setting === 'respondTo')
      ? { ...base.spec, name: choices.name, respondTo: choices.respondTo }
      : await provision(home, choices, homedir(), { ...progress, onWarning });
  const key = base?.key ?? Key.generate();
  savePrepared(home, { spec, key, byHand: base?.byHand ?? false, isEdit: request.agent !== undefined, warnings });
  return key.pubkey;
}

async function place(home: Home, { name, agent, authTag }: PlaceRequest): Promise<string[]> {
  const prepared = readPrepared(home, name);
  if (prepared?.key.pubkey !== agent) {
    throw new WilcoError('conflict', `The host has not prepared that key for ${name}. Run the command again.`);
  }
  if (!prepared.byHand) removePrepared(home, name);
  await placeAgent(home, { ...prepared.spec, key: prepared.key }, () => authTag);
  removePrepared(home, name);
  return prepared.warnings;
}

/**
 * The caller has checked that the host's owner signed the command. `prepare` returns the agent's public key, and `place`
 * a list of warnings.
 */
export async function runHostCommand(home: Home, command: Command, progress: ProgressOptions): Promise<string> {
  if (command.action === 'survey') return JSON.stringify(await survey(home, command.event.content));
  if (command.action === 'prepare') return prepare(home, parseArguments(command, prepareSchema), progress);
  return JSON.stringify(await place(home, parseArguments(command, placeSchema)));
}
