// Removing a person from the workspace, and leaving it (NIP-43).
import type { Member, Person } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type KindHandlers, pubkeyOf } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { revokeLink } from '../members/invites.ts';
import { requireMember } from '../members/kinds.ts';
import { removeMember } from '../members/roster.ts';
import { notifiersOf, removeNotifier } from '../notifiers/queue.ts';
import { abandonBranch } from '../tasks/outcomes.ts';
import { revokeTokensOf } from '../tokens/revoke.ts';
import { removeWorkflow } from '../workflows/runs.ts';
import { recordsOwnedBy } from './belongings.ts';

function removeRecords(tx: Transaction, person: Person, actor: string): void {
  const { workflows, links, branches } = recordsOwnedBy(tx, person);
  for (const link of links) revokeLink(tx, link, actor, 'removal');
  revokeTokensOf(tx, person.pubkey, actor, 'removal');
  for (const branch of branches) abandonBranch(tx, branch, actor);
  for (const { id } of notifiersOf(tx, person.pubkey)) removeNotifier(tx, id);
  for (const { id, event } of workflows) {
    removeWorkflow(tx, id);
    const entry = tx.data.events.get(event.id);
    if (entry) tx.data.erase(entry);
  }
}

function remove(tx: Transaction, member: Member, actor: string): void {
  if (member.type === 'person') removeRecords(tx, member, actor);
  removeMember(tx, member, actor);
}

export const removalKinds: KindHandlers = {
  [Kind.removeFromRelay]: ({ tx, event, actor, saveEvent }) => {
    const target = pubkeyOf(tx.directory, event);
    return {
      act: { type: 'removePerson', target },
      apply() {
        // Stored, so that a repeat does not remove someone who has joined again.
        saveEvent({ audience: actor });
        const known = tx.directory.identities.get(target);
        if (known?.type === 'person' && known.removed) return { reply: 'duplicate: already removed' };
        remove(tx, requireMember(tx, target), actor);
        return undefined;
      },
    };
  },
  [Kind.leaveRelay]: ({ tx, actor }) => ({
    act: { type: 'leaveRelay' },
    apply: () => void remove(tx, tx.member(actor), actor),
  }),
};
