// The commands by which an owner who is elsewhere adds an agent to this host, or changes one. No key travels.

import { homedir } from 'node:os';
import { z } from 'zod';
import { readAgent } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { authTagSchema } from '../../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import { handleSchema } from '../../protocol/handles.ts';
import { Key } from '../../protocol/keys.ts';
import type { Watch } from '../provision/adapters.ts';
import { changesSchema, checkFromElsewhere, choose } from '../provision/choices.ts';
import { placeAgent } from '../provision/place.ts';
import { type Prepared, readPrepared, removePrepared, savePrepared } from '../provision/prepared.ts';
import { provision } from '../provision/provision.ts';
import { survey } from '../provision/survey.ts';
import type { Command } from '../trust/verify.ts';

/** `agent` names one that is placed here already, and is to be changed. */
const prepareSchema = z.object({ changes: changesSchema, agent: hex64.optional() });
export type Preparation = z.infer<typeof prepareSchema>;

const placeSchema = z.object({ name: handleSchema, agent: hex64, authTag: authTagSchema });
type Placement = z.infer<typeof placeSchema>;

function argumentsOf<Schema extends z.ZodType>({ event, action }: Command, schema: Schema): z.output<Schema> {
  const parsed = jsonOf(schema).safeParse(event.content);
  if (parsed.success) return parsed.data;
  const fix = 'Run the same version of Wilco on both machines.';
  throw new WilcoError('user_error', `The host cannot read ${action}: ${firstIssue(parsed.error)}. ${fix}`);
}

/** What the changes apply to. A name never leads to a placed agent's file, which may be that of a removed one. */
function baseOf(home: Home, { changes: { name, preset }, agent }: Preparation): Prepared | undefined {
  if (!agent && preset) return undefined;
  const prepared = readPrepared(home, name);
  if (prepared?.byHand && (agent ?? prepared.key.pubkey) === prepared.key.pubkey) return prepared;
  const placed = agent && readAgent(home, agent);
  if (placed) return { spec: placed, key: placed.key, byHand: false };
  const fix = `Give --runtime, or first run \`wilco agents add ${name}\` on the host's own machine.`;
  throw new WilcoError('not_found', `The host has no settings for ${name}. ${fix}`);
}

async function prepare(home: Home, preparation: Preparation, watch: Watch): Promise<string> {
  checkFromElsewhere(preparation.changes);
  const base = baseOf(home, preparation);
  const choices = choose(preparation.changes, base?.spec ?? { cwd: '~' });
  // Who may ask is nothing to the runtime, which need be neither proven again nor disturbed.
  const spec =
    base && Object.keys(preparation.changes).every((setting) => setting === 'name' || setting === 'respondTo')
      ? { ...base.spec, name: choices.name, respondTo: choices.respondTo }
      : await provision(home, choices, homedir(), watch);
  const key = base?.key ?? Key.generate();
  savePrepared(home, { spec, key, byHand: base?.byHand ?? false });
  return key.pubkey;
}

async function place(home: Home, { name, agent, authTag }: Placement): Promise<void> {
  const prepared = readPrepared(home, name);
  if (prepared?.key.pubkey !== agent) {
    throw new WilcoError('conflict', `The host has not prepared that key for ${name}. Run the command again.`);
  }
  if (!prepared.byHand) removePrepared(home, name);
  await placeAgent(home, { ...prepared.spec, key: prepared.key }, () => authTag);
  removePrepared(home, name);
}

/** The caller has checked that the host's owner signed it. `prepare` returns the agent's public key. */
export async function carryOutForHost(home: Home, command: Command, watch: Watch): Promise<string | undefined> {
  if (command.action === 'survey') return JSON.stringify(survey(home));
  if (command.action === 'prepare') return prepare(home, argumentsOf(command, prepareSchema), watch);
  await place(home, argumentsOf(command, placeSchema));
  return undefined;
}
