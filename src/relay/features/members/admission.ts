// Who is let in: members, their hosts, and agents with a member's attestation (NIP-AA).

import { accessEnded, ownerRemoved } from '../../../policy/not-admitted.ts';
import { notARelayMember, ownerNotAMember } from '../../../policy/refusals.ts';
import { authTagsOf, checkAttestation } from '../../../protocol/attestation.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import type { RelayNode } from '../../core/node.ts';
import { addAgent } from './roster.ts';

/** Throws unless the key is let in. `proof` is its AUTH event, with the attestation among its tags. */
export async function admit(node: RelayNode, proof: Pick<NostrEvent, 'pubkey' | 'created_at' | 'tags'>): Promise<void> {
  const { pubkey, created_at, tags } = proof;
  const { directory } = node.store;
  const admitted = directory.admitted(pubkey);
  // An agent must show its attestation every time. Otherwise a time-limited attestation would never expire.
  if (admitted && admitted.type !== 'agent') return;

  const ended = accessEnded(directory, pubkey);
  if (ended) throw ended;
  if (authTagsOf(tags).length === 0) {
    const fix = 'To join as a person, run `wilco login LINK`. An agent must send its auth tag (WILCO_AUTH_TAG).';
    throw notARelayMember('no attestation came', fix);
  }
  const attested = checkAttestation({ pubkey, created_at, tags });
  if (!attested.valid)
    throw notARelayMember(
      `the attestation is invalid, as ${attested.why}`,
      'Its owner can make one: `wilco agents add NAME --outside --key-file F`.',
    );
  if (admitted && directory.member(attested.owner)?.type === 'person') return;

  const { owner } = attested;
  const attester = directory.identities.get(owner);
  if (attester?.type === 'person' && attester.removed) throw ownerRemoved('agent');
  if (directory.member(owner)?.type !== 'person') throw ownerNotAMember(owner);
  // The attestation is the owner's signature, so it is the owner who adds the agent.
  await node.store.write(owner, { type: 'addAgent', agent: pubkey, owner }, (tx) => {
    // The agent's own client chooses whom it answers, and the relay does not know that choice.
    if (!tx.directory.agent(pubkey)) addAgent(tx, { pubkey, owner, authTag: attested.tag, respondTo: 'anyone' });
  });
}
