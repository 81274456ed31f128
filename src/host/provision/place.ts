import { agentSpecSchema, listAgents, type NewAgent, readAgent, removeAgent, saveAgent } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { AuthTag } from '../../protocol/attestation.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { HostInput } from '../../protocol/host-operations.ts';
import { Key } from '../../protocol/keys.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { profile } from '../../protocol/templates.ts';
import { RelayLink } from '../link/relay-link.ts';

function isReplyLost(error: unknown): boolean {
  if (!(error instanceof WilcoError && error.code === 'network_error')) return false;
  return (error.cause as NodeJS.ErrnoException | undefined)?.code !== 'ECONNREFUSED';
}

/** Makes an agent and places it on this home's host, which need not be running. */
export async function placeAgent(
  home: Home,
  { key = Key.generate(), ...typed }: NewAgent & { key?: Key },
  attest: (pubkey: string) => AuthTag,
): Promise<AgentView> {
  const spec = agentSpecSchema.parse(typed);
  const { name, respondTo, parallel } = spec;
  const authTag = attest(key.pubkey);
  const link = new RelayLink(home);
  const before = readAgent(home, key.pubkey);

  // The file comes first, so that the host can never be handed a turn for an agent that it does not know.
  saveAgent(home, { ...spec, key, authTag });
  const input = (): HostInput<'place'> => ({
    profile: key.sign(profile(name, authTag), link.now()),
    respondTo,
    parallel,
  });
  const agent = await link.call('place', input).catch((error: unknown) => {
    // The agent may be placed all the same, and then this file has its only key.
    if (isReplyLost(error)) throw error;
    if (before) saveAgent(home, before);
    else removeAgent(home, key.pubkey);
    throw error;
  });
  // The handle was free, so another file with this name is that of an agent that was removed from elsewhere.
  for (const other of listAgents(home))
    if (other.name === name && other.key.pubkey !== key.pubkey) removeAgent(home, other.key.pubkey);
  return agent;
}
