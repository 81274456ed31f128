// What a client asks when it connects: who it is, where it is, and what is there.

import { ownerOf } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { proofDigest } from '../../../protocol/proof.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { agentHandlers } from '../agents/operations.ts';
import { channelHandlers } from '../channels/operations.ts';
import { memberHandlers } from '../members/operations.ts';
import { memberView } from '../members/views.ts';

export const workspaceHandlers: OperationHandlers<'token' | 'me' | 'workspace' | 'prove'> = {
  token({ node, caller, host, isSigned }) {
    // Otherwise tokens could be renewed forever after the agent's attestation has expired.
    if (!isSigned)
      throw new Refusal('auth-required', 'a token is traded for a NIP-98 signature, not for another token');
    return node.auth.issueToken(host ?? caller);
  },

  me: ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => {
      const me = tx.member(caller);
      return {
        workspace: node.pubkey,
        url: node.addresses.url,
        me: memberView(node, tx, me, caller),
        ownerPubkey: ownerOf(me),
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

  async prove({ node: { store, schnorr }, caller, host }, { nonce }) {
    const [sig = ''] = await schnorr.sign([proofDigest(host ?? caller, nonce)]);
    // This concerns the relay's own log, and contains no member's data.
    const restoration = await store.readAsRelay(({ data }) => data.restorations.get(store.head.log_id));
    return { sig, restoredFrom: restoration?.from ?? null };
  },
};
