// Lists and revokes invites. A revoked link is deleted, so nothing can make it work again.
import type { RevocationCause } from '../../../protocol/audit.ts';
import type { Person } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { InviteView } from '../../../protocol/operations/invites.ts';
import type { Link } from '../../../store/link-records.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';

/** The links that still work, the first to expire first. */
const unexpired = (links: Link[], now: number): Link[] =>
  links.filter(({ expiresAt }) => expiresAt > now).sort((a, b) => a.expiresAt - b.expiresAt);

export const openLinks = ({ data, now }: Transaction): Link[] => unexpired(data.links.where('state', 'open'), now);

export const openLinksBy = ({ data, now }: Transaction, creator: string): Link[] =>
  unexpired(data.links.where('open_by', creator), now);

const openInvites = (tx: Transaction): Link[] => openLinks(tx).filter(({ type }) => type === 'invite');

export function revokeLink(tx: Transaction, { id, type, by }: Link, actor: string, cause: RevocationCause): void {
  tx.data.links.remove(id);
  if (type === 'invite')
    tx.audit({ type: 'invite_revoked', actor: tx.party(actor), owner: tx.party(by), invite: id, cause });
}

/** Links from before migration 0006 do not say who used them, so anyone who joined back then may have. */
export function mayKnowLink(person: Person, { type, by, seq, target, joined = [] }: Link): boolean {
  const isUnrecorded = type === 'invite' && seq === undefined && person.seq === undefined;
  return [by, target, ...joined].includes(person.pubkey) || isUnrecorded;
}

/** A person who has been removed can return only by an invite that was made since. */
export const predatesRemoval = (link: Link, person: Person): boolean =>
  person.removed && (link.seq === undefined || link.seq <= (person.seq ?? 0));

export const inviteView = ({ directory }: Transaction, link: Link): InviteView => ({
  id: link.id,
  by: directory.nameOf(link.by),
  uses: link.usesLeft,
  joined: (link.joined ?? []).map((pubkey) => directory.nameOf(pubkey)),
  isJoinedComplete: link.seq !== undefined,
  expiresAt: link.expiresAt,
});

function findInvite(tx: Transaction, typed: string): Link {
  const [found, ...others] = openInvites(tx).filter(({ id }) => id.startsWith(typed.toLowerCase()));
  if (!found)
    throw new WilcoError(
      'not_found',
      `No invite that still works has the id "${typed}". Run \`wilco invites list\` to see those that do.`,
    );
  if (others.length === 0) return found;
  throw new WilcoError('user_error', `Several invites' ids begin with ${typed}. Give more of the id.`);
}

export const inviteHandlers: OperationHandlers<`invites.${'list' | 'revoke'}`> = {
  'invites.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readInvites' }, (tx) => openInvites(tx).map((link) => inviteView(tx, link))),

  'invites.revoke': ({ node, caller }, { id }) =>
    node.store.write(caller, { type: 'revokeInvite' }, (tx) => {
      const invite = findInvite(tx, id);
      revokeLink(tx, invite, caller, 'request');
      return inviteView(tx, invite);
    }),
};
