// Creates and claims the links that invite a person, sign in a browser or pair a host.

import { gate } from '../../../policy/gate.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import { freeHandle } from '../../../protocol/handles.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { formatLink, type LinkType, LOOPBACK_WARNING, NEW_LINK_ADVICE } from '../../../protocol/links.ts';
import type { Input, Output } from '../../../protocol/operations/index.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { type Link, linkDueAt } from '../../../store/link-records.ts';
import type { RelayNode } from '../../core/node.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import { predatesRemoval } from './invites.ts';
import { requireSecret } from './link-secret.ts';
import { addPerson } from './roster.ts';

const SHORT_TTL_MS = 10 * MINUTE;

/** The reasons are Buzz's error codes. */
export const invalidLinkReasons = ['invite_invalid', 'invite_expired', 'invite_exhausted'] as const;

export const invalidLink = (
  reason: (typeof invalidLinkReasons)[number],
  why: string,
  type: LinkType = 'invite',
): Refusal => new Refusal('restricted', `This link ${why}`, NEW_LINK_ADVICE[type], { reason });

interface NewLink extends Pick<Link, 'usesLeft' | 'sealed' | 'secretHash'> {
  type: Exclude<LinkType, 'reset'>;
  ttlMs: number;
}

/** An expired link loses its sealed key at once, and is deleted later. */
export function sweepLink({ data, now }: Transaction, id: string): void {
  const link = data.links.get(id);
  if (!link) return;
  const swept: Link = link.expiresAt < now ? { ...link, sealed: null, hasExpired: true } : link;
  if (linkDueAt(swept) < now) data.links.remove(id);
  // Even if it is unchanged, so that its row gets the right due time.
  else data.links.put({ ...swept });
}

export async function createLink(
  node: RelayNode,
  by: string,
  { type, ttlMs, ...rest }: NewLink,
): Promise<Output<'links.invite'> & { code: string }> {
  node.rates.take('write', by);
  const code = randomHex(16);
  const expiresAt = await node.store.write(by, { type: 'link', for: type }, (tx) => {
    takeQuota(tx, by, 'link');
    tx.data.links.put({ id: digest(code), type, by, expiresAt: tx.now + ttlMs, seq: tx.data.head, ...rest });
    if (type === 'invite')
      tx.audit({
        type: 'invite_created',
        actor: tx.party(by),
        invite: digest(code),
        uses: rest.usesLeft,
        expiresAt: tx.now + ttlMs,
      });
    return tx.now + ttlMs;
  });
  const warnings = type === 'invite' && node.addresses.isLoopbackOnly ? [LOOPBACK_WARNING] : [];
  return { id: digest(code), code, url: formatLink(node.addresses.url, type, code), expiresAt, warnings };
}

/** A link is valid only while its creator still has the right to create it. */
function isStillAllowed({ directory, relay }: Transaction, { type, by, target = '' }: Link): boolean {
  if (by === relay) return directory.member(target) !== undefined;
  return !gate(directory, by, type === 'reset' ? { type: 'resetKey', target } : { type: 'link', for: type });
}

export function requireValidLink(tx: Transaction, caller: string, code: string, type?: LinkType): Link {
  const link = tx.data.links.get(digest(code));
  if (!link || (type && link.type !== type) || !isStillAllowed(tx, link))
    throw invalidLink('invite_invalid', 'has a wrong character, belongs to another workspace, or was withdrawn', type);
  if (link.usesLeft === 0) throw invalidLink('invite_exhausted', 'has been used', link.type);
  if (link.hasExpired || link.expiresAt <= tx.now) throw invalidLink('invite_expired', 'has expired', link.type);
  const known = tx.directory.identities.get(caller);
  if (link.type === 'invite' && known?.type === 'person' && predatesRemoval(link, known))
    throw invalidLink('invite_invalid', 'was made before you were removed from this workspace');
  return link;
}

export function claimLink(
  tx: Transaction,
  caller: string,
  code: string,
  name: string | undefined,
  { type, secretHash }: Pick<Input<'links.claim'>, 'type' | 'secretHash'> = {},
): Output<'links.claim'> {
  const { data, directory, relay: workspace } = tx;
  const known = directory.identities.get(caller);
  const member = directory.member(caller);
  // Claiming twice is allowed, because the first reply may have been lost.
  const claimed = data.links.get(digest(code));
  if (claimed?.type === 'invite' && member?.type === 'person') return { type: 'invite', workspace, name: member.name };
  if (claimed?.type === 'pair' && known?.type === 'host' && directory.admitted(caller) && known.owner === claimed.by)
    return { type: 'pair', workspace, owner: known.ownerKey ?? known.owner };

  const link = requireValidLink(tx, caller, code, type);
  requireSecret(link, secretHash);
  const joined = link.type === 'invite' ? [...(link.joined ?? []), caller] : undefined;
  data.links.put({ ...link, usesLeft: link.usesLeft === null ? null : link.usesLeft - 1, sealed: null, joined });
  const owner = tx.party(link.by);
  switch (link.type) {
    case 'invite': {
      addPerson(tx, { pubkey: caller, name, role: 'member' });
      const person = tx.party(caller);
      tx.audit({ type: 'member_joined', actor: person, subject: person, owner, invite: link.id });
      return { type: 'invite', workspace, name: person.name };
    }
    case 'signIn':
      return { type: 'signIn', workspace, sealed: link.sealed ?? '' };
    case 'pair':
      if (known)
        throw new WilcoError(
          'conflict',
          `That key belongs to the ${known.type} ${known.name}. A host needs a key of its own.`,
        );
      takeQuota(tx, link.by, 'host');
      tx.putIdentity({
        type: 'host',
        pubkey: caller,
        owner: link.by,
        ownerKey: directory.currentKey(link.by),
        name: freeHandle(name ?? 'host', (taken) => directory.hostsOf(link.by).some((it) => it.name === taken)),
      });
      tx.audit({ type: 'host_paired', actor: owner, subject: tx.party(caller), owner });
      return { type: 'pair', workspace, owner: directory.currentKey(link.by) };
    case 'reset':
      throw new WilcoError('user_error', 'That is a reset link. Open it in a browser, or run `wilco login LINK`.');
  }
}

const withoutCode = ({ url, expiresAt, warnings }: Output<'links.invite'>): Output<'links.pair'> => ({
  url,
  expiresAt,
  warnings,
});

export const linkHandlers: OperationHandlers<`links.${NewLink['type'] | 'claim'}`> = {
  async 'links.invite'({ node, caller }, { ttlMs, uses }) {
    const link = await createLink(node, caller, { type: 'invite', ttlMs, usesLeft: uses, sealed: null });
    return { id: link.id, ...withoutCode(link) };
  },
  'links.signIn': async ({ node, caller }, { sealed, secretHash }) =>
    withoutCode(
      await createLink(node, caller, { type: 'signIn', ttlMs: SHORT_TTL_MS, usesLeft: 1, sealed, secretHash }),
    ),
  'links.pair': async ({ node, caller }) =>
    withoutCode(await createLink(node, caller, { type: 'pair', ttlMs: SHORT_TTL_MS, usesLeft: 1, sealed: null })),
  'links.claim'({ node, caller }, { code, name, ...expected }) {
    node.rates.take('claim', caller);
    return node.store.write(caller, { type: 'claimLink' }, (tx) => claimLink(tx, caller, code, name, expected));
  },
};
