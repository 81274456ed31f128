// What a home's owner signs for its host: the pairing, and each agent.
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { type AgentSpec, listAgents, type NewAgent } from '../home/agents.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity } from '../home/identity.ts';
import { isPaired, pairHost } from '../host/link/pair.ts';
import type { Watch } from '../host/provision/adapters.ts';
import { type Changes, choose } from '../host/provision/choices.ts';
import { placeAgent } from '../host/provision/place.ts';
import { savePrepared } from '../host/provision/prepared.ts';
import { provision } from '../host/provision/provision.ts';
import { Key } from '../protocol/keys.ts';
import type { AgentView } from '../protocol/shapes.ts';
import * as templates from '../protocol/templates.ts';
import { endFirstRun, isFirstRun } from './first-run.ts';
import { DOCTOR } from './names.ts';

const ownerOf = (home: Home): Wilco => new Wilco(new Transport(homeIdentity(home)));

async function pair(home: Home): Promise<void> {
  if (!isPaired(home)) await pairHost(home, (await ownerOf(home).call('links.pair', {})).url);
}

async function addAgent(home: Home, spec: NewAgent & { key?: Key }): Promise<AgentView> {
  await pair(home);
  return placeAgent(home, spec, (pubkey) => ownerOf(home).attest(pubkey));
}

/** The settings that changes apply to, and the key to keep. */
type Before = Partial<AgentSpec> & { key?: Key };

const equipHere = (home: Home, changes: Changes, before: Before, watch: Watch): Promise<AgentSpec> =>
  provision(home, choose(changes, { cwd: '.', ...before }), process.cwd(), watch);

/** Adds an agent to this home's host or changes one, once its runtime is known to start. */
export async function setUpAgent(
  home: Home,
  changes: Changes,
  before: Before,
  watch: Watch,
): Promise<{ agent: AgentView; spec: AgentSpec }> {
  const spec = await equipHere(home, changes, before, watch);
  return { spec, agent: await addAgent(home, { ...spec, key: before.key }) };
}

/** The same where the owner's key is elsewhere: the agent waits for its attestation. Returns its public key. */
export async function prepareAgent(home: Home, changes: Changes, before: Before, watch: Watch): Promise<string> {
  const { key = Key.generate() } = before;
  savePrepared(home, { spec: await equipHere(home, changes, before, watch), key, byHand: true });
  return key.pubkey;
}

/** Each step can be repeated, in case the run before was cut short. */
async function completeFirstRun(home: Home): Promise<void> {
  const owner = ownerOf(home);
  await owner.publish(templates.profile((await owner.call('me', {})).me.name));
  await addAgent(home, {
    name: DOCTOR,
    runtime: { type: 'exec', command: 'wilco report' },
    cwd: home.dir,
    env: {},
    respondTo: 'anyone',
    parallel: 1,
    key: listAgents(home).find(({ name }) => name === DOCTOR)?.key,
  });
  endFirstRun(home);
}

/** Does what has to be done before this home's host can start. After the first time that is nothing. */
export const prepareHost = (home: Home): Promise<void> => (isFirstRun(home) ? completeFirstRun(home) : pair(home));
