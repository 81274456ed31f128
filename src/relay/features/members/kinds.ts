// Adding and removing the workspace's members (NIP-43), and archiving identities (NIP-IA).
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandler, type KindHandlers, pubkeyOf, readChoiceTag } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addPerson, appendRosterEvent, removeMember } from './roster.ts';

const ROLES = ['member', 'admin'] as const;

function requireMember(tx: Transaction, pubkey: string): Member {
  const member = tx.directory.member(pubkey);
  if (!member) throw new Refusal('invalid', `${pubkey} is not a relay member`);
  return member;
}

const archiveHandler =
  (archived: boolean): KindHandler =>
  ({ tx, event, actor, saveEvent }) => {
    const target = pubkeyOf(event);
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
  [Kind.addToRelay]: ({ tx, event }) => {
    const [pubkey, role] = [pubkeyOf(event), readChoiceTag(event, 'role', ROLES) ?? 'member'] as const;
    return {
      act: { type: 'addPerson', role },
      apply() {
        if (tx.directory.member(pubkey)?.type !== 'person') addPerson(tx, { pubkey, role });
        return undefined;
      },
    };
  },
  [Kind.removeFromRelay]: ({ tx, event, actor }) => {
    const target = pubkeyOf(event);
    return {
      act: { type: 'removePerson', target },
      apply() {
        // This event is not stored, so a repeat cannot be recognized by its write key.
        const known = tx.directory.identities.get(target);
        if (known?.type === 'person' && known.removed) return { reply: 'duplicate: already removed' };
        removeMember(tx, requireMember(tx, target), actor);
        return undefined;
      },
    };
  },
  [Kind.setRelayRole]: ({ tx, event }) => {
    const target = pubkeyOf(event);
    return {
      act: { type: 'setRole', target },
      apply() {
        const [member, role] = [requireMember(tx, target), readChoiceTag(event, 'role', ROLES)];
        if (member.type !== 'person' || !role)
          throw new Refusal('invalid', 'give a person, and a role tag of member or admin');
        tx.putIdentity({ ...member, role });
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

  [Kind.leaveRelay]: ({ tx, actor }) => ({
    act: { type: 'leaveRelay' },
    apply: () => void removeMember(tx, tx.member(actor), actor),
  }),
  [Kind.archiveIdentity]: archiveHandler(true),
  [Kind.unarchiveIdentity]: archiveHandler(false),
};
