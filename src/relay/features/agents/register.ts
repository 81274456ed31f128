// Adds an agent to the workspace, from a profile that it has signed.

import { checkAttester } from '../../../policy/keys.ts';
import { checkNewHost } from '../../../policy/reset-keys.ts';
import { checkAttestation } from '../../../protocol/attestation.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { firstIssue, Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { handleSchema } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { AgentView, Confinement, RespondTo } from '../../../protocol/shapes.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import type { RelayNode } from '../../core/node.ts';
import { readProfileName } from '../members/profiles.ts';
import { addAgent, joinDefaultChannels } from '../members/roster.ts';
import { agentView, cachedQueue } from '../members/views.ts';

interface Registration {
  /** Signed by the agent, which proves that whoever adds the agent holds its key. */
  profile: NostrEvent;
  respondTo: RespondTo;
  parallel?: number;
  confinement?: Confinement;
}

export type AttestedAgent = Pick<Agent, 'pubkey' | 'owner' | 'authTag' | 'name'>;

/** Verifies a new agent's signed profile, and returns its key, owner and name. */
export async function verifyAgentProfile(node: RelayNode, profile: NostrEvent): Promise<AttestedAgent> {
  const { pubkey, created_at, tags } = profile;
  if (profile.kind !== Kind.profile) throw new Refusal('invalid', "profile must be the agent's kind 0 event");
  await checkEvent(node, pubkey, profile);
  const attested = checkAttestation({ pubkey, created_at, tags });
  if (!attested.valid) throw new Refusal('invalid', `the attestation is invalid, as ${attested.why}`);
  const name = handleSchema.safeParse(readProfileName(profile));
  if (!name.success) throw new Refusal('invalid', firstIssue(name.error));
  return { pubkey, owner: node.store.directory.accountOf(attested.owner), authTag: attested.tag, name: name.data };
}

/** `by` is the owner, or the host that the agent is to run on. */
export async function registerAgent(
  node: RelayNode,
  by: string,
  { profile, respondTo, parallel, confinement }: Registration,
): Promise<AgentView> {
  const attested = await verifyAgentProfile(node, profile);
  const { pubkey, owner } = attested;
  return node.store.write(by, { type: 'addAgent', agent: pubkey, owner }, (tx) => {
    // The owner cannot reuse an old attestation: after a reset, a replayed profile would hand the agent over.
    const refusal = checkAttester(tx.directory, attested, by) ?? checkNewHost(tx.directory, pubkey, by);
    if (refusal) throw refusal;
    const before = tx.directory.agent(pubkey);
    const isEdit = before?.hosts.includes(by) ?? false;
    const hosts = by === owner ? [] : [...new Set([...(before?.hosts ?? []), by])];
    const byHost = { ...before?.confinement, [by]: confinement };
    const agent = addAgent(tx, { ...attested, respondTo, parallel, hosts, confinement: byHost });
    applyEvent(tx, pubkey, profile);
    if (!isEdit) joinDefaultChannels(tx, pubkey, owner);
    for (const host of hosts) tx.hintHost(host);
    tx.flushLedger();
    return agentView(tx, agent, owner, cachedQueue(tx, agent));
  });
}
