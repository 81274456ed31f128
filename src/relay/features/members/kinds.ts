// Who is in the workspace (NIP-43), and who is put out of sight (NIP-IA).
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { Desk } from '../../core/transaction.ts';
import { enrolPerson, expel, issueRoster } from './roster.ts';
import { choiceOf, type Handler, type Handlers, personOf } from '../../core/handler.ts';

const ROLES = ['member', 'admin'] as const;

function existing(desk: Desk, pubkey: string): Member {
  const member = desk.directory.member(pubkey);
  if (!member) throw new Refusal('invalid', `${pubkey} is not a relay member`);
  return member;
}

const archive =
  (archived: boolean): Handler =>
  ({ desk, event, actor, store }) => {
    const target = personOf(event);
    return {
      act: { type: 'archive', target },
      apply() {
        const member = existing(desk, target);
        store();
        desk.putIdentity({ ...member, archived });
        const consent =
          target === actor ? 'self' : member.type === 'agent' && member.owner === actor ? 'owner' : 'admin';
        const tags = [['-'], ['p', target], ['e', event.id], ['consent', consent, actor]];
        desk.issue({ kind: archived ? Kind.identityArchived : Kind.identityUnarchived, tags, content: '' });
        const all = desk.directory.members().flatMap((it) => (it.archived ? [['p', it.pubkey]] : []));
        desk.issue({ kind: Kind.archivedRoster, tags: [['-'], ...all], content: '' });
        return undefined;
      },
    };
  };

export const memberHandlers: Handlers = {
  [Kind.addToRelay]: ({ desk, event }) => {
    const [pubkey, role] = [personOf(event), choiceOf(event, 'role', ROLES) ?? 'member'] as const;
    return {
      act: { type: 'addPerson', role },
      apply() {
        if (desk.directory.member(pubkey)?.type !== 'person') enrolPerson(desk, { pubkey, role });
        return undefined;
      },
    };
  },
  [Kind.removeFromRelay]: ({ desk, event, actor }) => {
    const target = personOf(event);
    return {
      act: { type: 'removePerson', target },
      apply() {
        // The order is not stored, so no write key tells a copy of it from the first.
        const known = desk.directory.identities.get(target);
        if (known?.type === 'person' && known.removed) return { reply: 'duplicate: already removed' };
        expel(desk, existing(desk, target), actor);
        return undefined;
      },
    };
  },
  [Kind.setRelayRole]: ({ desk, event }) => {
    const target = personOf(event);
    return {
      act: { type: 'setRole', target },
      apply() {
        const [member, role] = [existing(desk, target), choiceOf(event, 'role', ROLES)];
        if (member.type !== 'person' || !role)
          throw new Refusal('invalid', 'give a person, and a role tag of member or admin');
        desk.putIdentity({ ...member, role });
        issueRoster(desk);
        return undefined;
      },
    };
  },
  // Only a member gets this far. Passed on like other ephemeral kinds, it would show everyone its invite's code.
  [Kind.joinRelay]: () => ({ act: { type: 'publish' }, apply: () => ({ reply: 'duplicate: already a member' }) }),

  [Kind.leaveRelay]: ({ desk, actor }) => ({
    act: { type: 'leaveRelay' },
    apply: () => void expel(desk, desk.member(actor), actor),
  }),
  [Kind.archiveIdentity]: archive(true),
  [Kind.unarchiveIdentity]: archive(false),
};
