// Who is let in: members, their hosts, and agents with a member's attestation (NIP-AA).

import { checkAttester } from '../../../policy/keys.ts';
import { accessEnded, ownerRemoved, unknownAfterRestore } from '../../../policy/not-admitted.ts';
import { notARelayMember, ownerNotAMember } from '../../../policy/refusals.ts';
import { withAttestation } from '../../../policy/reset-keys.ts';
import { type AuthTag, authTagsOf, checkAttestation } from '../../../protocol/attestation.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import type { RelayNode } from '../../core/node.ts';
import { type Signer, signerOf } from '../../core/signer.ts';
import { addAgent } from './roster.ts';

/** Throws unless the key is let in. `proof` is its AUTH event, with the attestation among its tags. */
export async function admit(
  node: RelayNode,
  proof: Pick<NostrEvent, 'pubkey' | 'created_at' | 'tags'>,
): Promise<Signer> {
  const signer = signerOf(node, proof.pubkey);
  const { directory } = node.store;
  const admitted = directory.admitted(signer.account);
  // An agent must show its attestation every time. Otherwise a time-limited attestation would never expire.
  if (admitted && admitted.type !== 'agent') return signer;

  const ended = accessEnded(directory, signer.account);
  if (ended) throw ended;
  if (node.isRestored && authTagsOf(proof.tags).length === 0) throw unknownAfterRestore();
  await admitAgent(node, proof.pubkey, readAttestation(proof));
  return signer;
}

function readAttestation({ pubkey, created_at, tags }: Pick<NostrEvent, 'pubkey' | 'created_at' | 'tags'>): AuthTag {
  if (authTagsOf(tags).length === 0) {
    const fix = 'To join as a person, run `wilco login LINK`. An agent must send its auth tag (WILCO_AUTH_TAG).';
    throw notARelayMember('no attestation came', fix);
  }
  const attested = checkAttestation({ pubkey, created_at, tags });
  if (attested.valid) return attested.tag;
  throw notARelayMember(
    `the attestation is invalid, as ${attested.why}`,
    'Its owner can make one: `wilco agents add NAME --outside --key-file F`.',
  );
}

async function admitAgent(node: RelayNode, pubkey: string, authTag: AuthTag): Promise<void> {
  const { directory } = node.store;
  const [, key, conditions] = authTag;
  const owner = directory.accountOf(key);
  if (directory.identities.get(owner)?.type === 'person' && directory.wasRemoved(owner)) throw ownerRemoved('agent');
  if (directory.member(owner)?.type !== 'person') throw ownerNotAMember(owner);
  const refusal = checkAttester(directory, { pubkey, authTag }, null);
  if (refusal) throw refusal;

  const known = directory.agent(pubkey);
  // An outside agent's newest attestation is recorded. It is the one that outlasts its key, and it confirms a reset.
  const isRenewal = known?.owner === owner && known.hosts.length === 0;
  if (known && !(isRenewal && (known.authTag[1] !== key || known.authTag[2] !== conditions))) return;
  // The attestation is the owner's signature, so it is the owner who adds the agent.
  await node.store.forKey(key).write(owner, { type: 'addAgent', agent: pubkey, owner }, (tx) => {
    const agent = tx.directory.agent(pubkey);
    if (agent) tx.putIdentity({ ...agent, ...withAttestation(tx.directory, agent, authTag) });
    // The agent's own client chooses whom it answers, and the relay does not know that choice.
    else addAgent(tx, { pubkey, owner, authTag, respondTo: 'anyone' });
  });
}
