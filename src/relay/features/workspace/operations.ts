// What a client asks when it connects: who it is, where it is, and what is there.

import { Refusal } from '../../../protocol/errors.ts';
import { proofDigest } from '../../../protocol/proof.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { agentHandlers } from '../agents/operations.ts';
import { channelHandlers } from '../channels/operations.ts';
import { memberHandlers } from '../members/operations.ts';
import { memberView } from '../members/views.ts';

export const workspaceHandlers: OperationHandlers<'token' | 'me' | 'workspace' | 'prove'> = {
  token({ node, key, isSigned }) {
    // Otherwise tokens could be renewed forever after the agent's attestation has expired.
    if (!isSigned)
      throw new Refusal('auth-required', 'a token is traded for a NIP-98 signature, not for another token');
    return node.auth.issueToken(key);
  },

  me: ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => {
      const me = tx.member(caller);
      return {
        workspace: node.pubkey,
        url: node.addresses.url,
        me: memberView(node, tx, me, caller),
        ownerPubkey: me.type === 'agent' ? tx.directory.currentKey(me.owner) : null,
        diskTrouble: node.disk.writeRefusal()?.message ?? null,
      };
    }),

  async workspace(call) {
    const [members, agents, channels] = await Promise.all([
      memberHandlers.who(call, {}),
      agentHandlers['agents.list'](call, {}),
      channelHandlers['channels.list'](call, {}),
    ]);
    return { members, agents, channels };
  },

  async prove({ node: { store, schnorr }, key }, { nonce }) {
    const [sig = ''] = await schnorr.sign([proofDigest(key, nonce)]);
    // This concerns the relay's own log, and contains no member's data.
    const restoration = await store.readAsRelay(({ data }) => data.restorations.get(store.head.log_id));
    return { sig, restoredFrom: restoration?.from ?? null };
  },
};
