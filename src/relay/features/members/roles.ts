// Changes a person's role, and withdraws what only their old role allowed.
import type { Person } from '../../../protocol/directory.ts';
import type { RelayRole } from '../../../protocol/shapes.ts';
import type { Transaction } from '../../core/transaction.ts';
import { openLinksBy, revokeLink } from './invites.ts';

function stepDown(tx: Transaction, owner: Person): void {
  tx.putIdentity({ ...owner, role: 'admin' } satisfies Person);
  for (const notifier of tx.data.notifiers.where('person', owner.pubkey))
    if (notifier.allowPrivate) tx.data.notifiers.put({ ...notifier, allowPrivate: false });
}

/** A workspace has exactly one owner, so naming a new one makes the old one an admin in the same write. */
export function setRole(tx: Transaction, person: Person, role: RelayRole, actor: string): void {
  if (role === person.role) return;
  const parties = { actor: tx.party(actor), subject: tx.party(person.pubkey) };
  if (role === 'owner') tx.audit({ type: 'workspace_handed_over', ...parties });
  else tx.audit({ type: 'role_changed', ...parties, from: person.role, to: role });
  const owner = tx.directory.workspaceOwner();
  if (role === 'owner' && owner) stepDown(tx, owner);
  if (role === 'member')
    for (const invite of openLinksBy(tx, person.pubkey))
      if (invite.type === 'invite') revokeLink(tx, invite, actor, 'demotion');
  tx.putIdentity({ ...person, role });
}
