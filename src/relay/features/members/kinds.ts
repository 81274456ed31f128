// Adding the workspace's members and setting their roles (NIP-43), and archiving identities (NIP-IA).
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandler, type KindHandlers, pubkeyOf, readChoiceTag } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { setRole } from './roles.ts';
import { addPerson, appendRosterEvent } from './roster.ts';

const ROLES = ['member', 'admin'] as const;

export function requireMember(tx: Transaction, pubkey: string): Member {
  const member = tx.directory.member(pubkey);
  if (!member) throw new Refusal('invalid', `${pubkey} is not a relay member`);
  return member;
}

const archiveHandler =
  (archived: boolean): KindHandler =>
  ({ tx, event, actor, saveEvent }) => {
    const target = pubkeyOf(tx.directory, event);
    return {
      act: { type: 'archive', target },
      apply() {
        const member = requireMember(tx, target);
        saveEvent();
        tx.putIdentity({ ...member, archived });
        const consent =
          target === actor ? 'self' : member.type === 'agent' && member.owner === actor ? 'owner' : 'admin';
        const tags = [['-'], ['p', target], ['e', event.id], ['consent', consent, actor]];
        tx.appendRelayEvent({ kind: archived ? Kind.identityArchived : Kind.identityUnarchived, tags, content: '' });
        const all = tx.directory.members().flatMap((it) => (it.archived ? [['p', it.pubkey]] : []));
        tx.appendRelayEvent({ kind: Kind.archivedRoster, tags: [['-'], ...all], content: '' });
        return undefined;
      },
    };
  };

export const memberKinds: KindHandlers = {
  [Kind.addToRelay]: ({ tx, event, actor, saveEvent }) => {
    const [pubkey, role] = [pubkeyOf(tx.directory, event), readChoiceTag(event, 'role', ROLES) ?? 'member'] as const;
    return {
      act: { type: 'addPerson', role },
      apply() {
        // Stored, so that a repeat does not bring back someone who has been removed since.
        saveEvent({ audience: actor });
        if (tx.directory.member(pubkey)?.type === 'person') return undefined;
        addPerson(tx, { pubkey, role });
        tx.audit({ type: 'member_added', actor: tx.party(actor), subject: tx.party(pubkey), role });
        return undefined;
      },
    };
  },
  [Kind.setRelayRole]: ({ tx, event, actor, saveEvent }) => {
    const target = pubkeyOf(tx.directory, event);
    return {
      act: { type: 'setRole', target },
      apply() {
        const [member, role] = [requireMember(tx, target), readChoiceTag(event, 'role', [...ROLES, 'owner'])];
        if (member.type !== 'person' || !role)
          throw new Refusal('invalid', 'give a person, and a role tag of member, admin or owner');
        // Stored, so that a repeat is recognized. After a handover, its sender would be refused.
        saveEvent({ audience: actor });
        setRole(tx, member, role, actor);
        appendRosterEvent(tx);
        return undefined;
      },
    };
  },
  // Only members get this far. Forwarding it like other ephemeral kinds would show its invite code to everyone.
  [Kind.joinRelay]: () => ({
    act: { type: 'publishOutsideChannel' },
    apply: () => ({ reply: 'duplicate: already a member' }),
  }),
  [Kind.archiveIdentity]: archiveHandler(true),
  [Kind.unarchiveIdentity]: archiveHandler(false),
};
