import {
  agentSpecSchema,
  confinementOf,
  listAgents,
  type NewAgent,
  readAgent,
  removeAgent,
  saveAgent,
} from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { AuthTag } from '../../protocol/attestation.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { HostInput } from '../../protocol/host-operations.ts';
import { Key } from '../../protocol/keys.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { profile } from '../../protocol/templates.ts';
import { RelayLink } from '../link/relay-link.ts';
import { archiveLogs, renameLogs } from './log-handover.ts';

function isReplyLost(error: unknown): boolean {
  if (!(error instanceof WilcoError && error.code === 'network_error')) return false;
  return (error.cause as NodeJS.ErrnoException | undefined)?.code !== 'ECONNREFUSED';
}

/** Creates an agent and places it on this home's host, which need not be running. */
export async function placeAgent(
  home: Home,
  { key = Key.generate(), ...settings }: NewAgent & { key?: Key },
  attest: (pubkey: string) => AuthTag,
): Promise<AgentView> {
  const spec = agentSpecSchema.parse(settings);
  const { name, respondTo, parallel } = spec;
  const authTag = attest(key.pubkey);
  const link = new RelayLink(home);
  const previous = readAgent(home, key.pubkey);
  const namesakes = listAgents(home).filter((other) => other.name === name && other.key.pubkey !== key.pubkey);
  // A namesake may still be in use, so its logs stay until the relay has said that the handle is free.
  if (previous?.name !== name && namesakes.length === 0) archiveLogs(home, name);

  // Save the file first, so that the host never gets a turn for an agent that it does not know.
  saveAgent(home, { ...spec, key, authTag });
  const input = (): HostInput<'place'> => ({
    profile: key.sign(profile(name, authTag), link.now()),
    respondTo,
    parallel,
    confinement: confinementOf(spec),
  });
  const agent = await link.call('place', input).catch((error: unknown) => {
    // The relay may have placed the agent anyway, and this file holds the only copy of its key.
    if (isReplyLost(error)) throw error;
    if (previous) saveAgent(home, previous);
    else removeAgent(home, key.pubkey);
    throw error;
  });
  // The handle was free, so any other file with this name belongs to an agent that was removed remotely.
  for (const other of namesakes) removeAgent(home, other.key.pubkey);
  if (namesakes.length > 0) archiveLogs(home, name);
  if (previous && previous.name !== name) renameLogs(home, previous.name, name);
  return agent;
}
