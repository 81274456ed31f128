// Reads an agent's settings back for its owner, with secrets masked.
import { fetchAgentSettings } from '../client/hosting.ts';
import type { Wilco } from '../client/wilco.ts';
import { maskedSettings } from '../home/masked-settings.ts';
import { messageOf } from '../protocol/errors.ts';
import type { AgentSettings } from '../protocol/hosting.ts';
import type { AgentView } from '../protocol/shapes.ts';
import { SECOND } from '../protocol/time.ts';
import { findLocalAgent } from './local-agent.ts';
import { warn } from './output.ts';

/** `settings` is there only for the owner of a hosted agent, and is null if its host could not be asked. */
export type AgentWithSettings = AgentView & { settings?: AgentSettings | null };

/** The status matters most when a host is stuck, so it does not wait long for one. */
const HOST_TIMEOUT_MS = 5 * SECOND;

export async function readLocalSettings(wilco: Wilco, agent: AgentView): Promise<AgentSettings | undefined> {
  const local = await findLocalAgent(wilco, agent);
  return local && maskedSettings(local);
}

async function fetchFromHost(wilco: Wilco, { name, pubkey, hosts }: AgentView): Promise<AgentSettings | null> {
  if (!hosts.some(({ online }) => online)) return null;
  return fetchAgentSettings(wilco, pubkey, HOST_TIMEOUT_MS).catch((error: unknown) => {
    warn(`Cannot read ${name}'s settings from its host. ${messageOf(error)}`);
    return null;
  });
}

export async function withSettings(wilco: Wilco, agent: AgentView): Promise<AgentWithSettings> {
  const local = await readLocalSettings(wilco, agent);
  if (local) return { ...agent, settings: local };
  const isOwnHosted = agent.type === 'hosted' && agent.owner === (await wilco.call('me', {})).me.name;
  return isOwnHosted ? { ...agent, settings: await fetchFromHost(wilco, agent) } : agent;
}
