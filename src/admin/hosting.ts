// What a home's owner signs for its host: the pairing, and each agent.
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { listAgents, type NewAgent } from '../home/agents.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity } from '../home/identity.ts';
import { isPaired, pairHost } from '../host/pair.ts';
import { placeAgent } from '../host/place.ts';
import type { Key } from '../protocol/keys.ts';
import type { AgentView } from '../protocol/shapes.ts';
import * as templates from '../protocol/templates.ts';
import { endFirstRun, isFirstRun } from './first-run.ts';
import { DOCTOR } from './names.ts';

const ownerOf = (home: Home): Wilco => new Wilco(new Transport(homeIdentity(home)));

async function pair(home: Home): Promise<void> {
  if (!isPaired(home)) await pairHost(home, (await ownerOf(home).call('links.pair', {})).url);
}

export async function addAgent(home: Home, spec: NewAgent & { key?: Key }): Promise<AgentView> {
  await pair(home);
  return placeAgent(home, spec, (pubkey) => ownerOf(home).attest(pubkey));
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
