// A key that came by one reset and was ended by the next may have been an admin's. What it signed still belongs to the
// account, but counts only with the agents that obeyed it. Hosts check this too; outside agents rely on the relay.
import type { AuthTag } from '../protocol/attestation.ts';
import type { Agent, Directory, Host } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { PolicyResult } from './refusals.ts';

/** Oldest first, so it begins with the key that paired the host. */
export function keysObeyedBy({ owner, ownerKey = owner, earlierOwnerKeys = [] }: Host): string[] {
  return [...new Set([...earlierOwnerKeys, ...(ownerKey === null ? [] : [ownerKey])])];
}

function ownerKeysOf(directory: Directory, { authTag, earlierAttesters = [], hosts }: Agent): string[] {
  const ofHosts = hosts.flatMap((pubkey) => {
    const host = directory.admitted(pubkey);
    return host?.type === 'host' ? keysObeyedBy(host) : [];
  });
  return [...earlierAttesters, authTag[1], ...ofHosts];
}

/** Whether a key lies between two resets of its account, and the agent never obeyed it. */
export function distrusts(directory: Directory, agent: Agent, key: string): boolean {
  const [, ...betweenResets] = directory.keysOf(directory.accountOf(key)).beforeReset;
  const connected = betweenResets.find((keys) => keys.includes(key));
  return connected !== undefined && !ownerKeysOf(directory, agent).some((it) => connected.includes(it));
}

/** Adds the person's key behind a signer, if it came by a reset or after one. Undefined if that leaves no keys. */
export function withResetKeyOf(directory: Directory, signer: string, keys?: string[]): string[] | undefined {
  const key = directory.agent(signer)?.authTag[1] ?? signer;
  const [firstKeys] = directory.keysOf(directory.accountOf(key)).beforeReset;
  return firstKeys && !firstKeys.includes(key) ? [...new Set([...(keys ?? []), key])] : keys;
}

/** An agent's fields once it has this attestation. */
export function withAttestation(
  directory: Directory,
  before: Agent | undefined,
  authTag: AuthTag,
): Pick<Agent, 'authTag' | 'earlierAttesters'> {
  return { authTag, earlierAttesters: before && withResetKeyOf(directory, before.pubkey, before.earlierAttesters) };
}

/** Any member can read an agent's signed profile, so sending one does not show that a host has the agent's key. */
export function checkNewHost(directory: Directory, pubkey: string, hostKey: string): PolicyResult {
  const [agent, host] = [directory.agent(pubkey), directory.admitted(hostKey)];
  const [pairedBy] = host?.type === 'host' ? keysObeyedBy(host) : [];
  if (!agent || !pairedBy || !distrusts(directory, agent, pairedBy)) return null;
  return new Refusal(
    'restricted',
    `this host was paired between two resets of its owner's key, by a key that ${agent.name} never obeyed`,
    'Remove the host with `wilco hosts remove`, and pair it again.',
  );
}
