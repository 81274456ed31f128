import { type Identity, isChat, type Member } from '../../../protocol/directory.ts';
import type { Transaction } from '../../core/transaction.ts';

/** Records a member's removal, and that of a person's agents and hosts. Call it while they are still admitted. */
export function auditRemoval(tx: Transaction, member: Member, actor: string): void {
  const { directory } = tx;
  const agents = directory.findAgents(`agentOf:${member.pubkey}`);
  const removed: Identity[] = [member, ...agents, ...directory.hostsOf(member.pubkey)];
  for (const identity of removed) {
    const parties = { actor: tx.party(actor), subject: tx.party(identity.pubkey) };
    if (identity.type === 'person')
      tx.audit({ type: actor === identity.pubkey ? 'member_left' : 'member_removed', ...parties });
    else if (!isChat(identity)) {
      const type = identity.type === 'host' ? 'host_unpaired' : 'agent_removed';
      tx.audit({ type, ...parties, owner: tx.party(identity.owner) });
    }
  }
}
