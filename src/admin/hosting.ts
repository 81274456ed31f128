// The steps that need the signature of a home's owner: pairing the home's host, and adding each agent.
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { type AgentSpec, listAgents, type NewAgent } from '../home/agents.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity } from '../home/identity.ts';
import { isPaired, pairHost } from '../host/link/pair.ts';
import type { ProgressOptions } from '../host/provision/adapters.ts';
import { type AgentChanges, applyAgentChanges } from '../host/provision/choices.ts';
import { placeAgent } from '../host/provision/place.ts';
import { savePrepared } from '../host/provision/prepared.ts';
import { provision } from '../host/provision/provision.ts';
import { checkMcpPrograms, findIgnoredSettings } from '../host/provision/supported.ts';
import { runtimeEnvironment } from '../host/runtimes/environment.ts';
import { Key } from '../protocol/keys.ts';
import type { AgentView } from '../protocol/shapes.ts';
import * as templates from '../protocol/templates.ts';
import { isFirstRun, markFirstRunDone } from './first-run.ts';
import { DOCTOR_HANDLE } from './names.ts';

const connectAsOwner = (home: Home): Wilco => new Wilco(new Transport(homeIdentity(home)));

async function ensurePaired(home: Home): Promise<void> {
  if (!isPaired(home)) await pairHost(home, (await connectAsOwner(home).call('links.pair', {})).url);
}

async function addAgent(home: Home, spec: NewAgent & { key?: Key }): Promise<AgentView> {
  await ensurePaired(home);
  return placeAgent(home, spec, (pubkey) => connectAsOwner(home).attest(pubkey));
}

/** The agent's current settings, which the changes apply to, and the key to keep. */
type CurrentAgent = Partial<AgentSpec> & { key?: Key };

async function provisionLocally(
  home: Home,
  changes: AgentChanges,
  current: CurrentAgent,
  watch: ProgressOptions,
): Promise<AgentSpec> {
  const spec = await provision(home, applyAgentChanges(changes, { cwd: '.', ...current }), process.cwd(), watch);
  if (changes.mcpServers) checkMcpPrograms(spec, runtimeEnvironment(home, spec));
  for (const { problem } of findIgnoredSettings(spec)) watch.onWarning?.(problem);
  return spec;
}

/** Adds or changes an agent on this home's host, after checking that its runtime starts. */
export async function setUpAgent(
  home: Home,
  changes: AgentChanges,
  current: CurrentAgent,
  watch: ProgressOptions,
): Promise<{ agent: AgentView; spec: AgentSpec }> {
  const spec = await provisionLocally(home, changes, current, watch);
  return { spec, agent: await addAgent(home, { ...spec, key: current.key }) };
}

/**
 * Like `setUpAgent`, for a host that does not have the owner's key: the agent is saved to wait for its attestation.
 * Returns the agent's public key.
 */
export async function prepareAgent(
  home: Home,
  changes: AgentChanges,
  current: CurrentAgent,
  watch: ProgressOptions,
): Promise<string> {
  const { key = Key.generate() } = current;
  const spec = await provisionLocally(home, changes, current, watch);
  savePrepared(home, { spec, key, byHand: true, isEdit: current.name !== undefined, warnings: [] });
  return key.pubkey;
}

/** Each step is safe to repeat, in case the previous run was interrupted. */
async function completeFirstRun(home: Home): Promise<void> {
  const owner = connectAsOwner(home);
  await owner.publish(templates.profile((await owner.call('me', {})).me.name));
  await addAgent(home, {
    name: DOCTOR_HANDLE,
    runtime: { type: 'exec', command: 'wilco report' },
    cwd: home.dir,
    env: {},
    respondTo: 'anyone',
    parallel: 1,
    key: listAgents(home).find(({ name }) => name === DOCTOR_HANDLE)?.key,
  });
  markFirstRunDone(home);
}

/** Does the one-time setup that this home's host needs before it can start. Later calls do nothing. */
export const prepareHost = (home: Home): Promise<void> =>
  isFirstRun(home) ? completeFirstRun(home) : ensurePaired(home);
