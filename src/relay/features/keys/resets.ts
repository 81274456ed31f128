// Reset links, which give an account a new key with no proof from its holder.
import { accessOf } from '../../../policy/wake.ts';
import type { Party } from '../../../protocol/audit.ts';
import { type Agent, type Channel, hasLeft, type Person } from '../../../protocol/directory.ts';
import { digest } from '../../../protocol/event.ts';
import { headOf, validRecoveryKeys } from '../../../protocol/key-history.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { formatLink, LOOPBACK_WARNING } from '../../../protocol/links.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import type { ResetEffects } from '../../../protocol/operations/keys.ts';
import { DAY } from '../../../protocol/time.ts';
import { findMember } from '../../core/lookup.ts';
import type { RelayNode } from '../../core/node.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { openLinks } from '../members/invites.ts';
import { requireValidLink } from '../members/links.ts';
import { historyOf, recordChange } from './changes.ts';

const RESET_TTL_MS = DAY;

/** The gate, or the check of a link, has shown that the target is a person. */
const personOf = (tx: Transaction, target = ''): Person => tx.member(target) as Person;

function affectedAgents({ directory }: Transaction, account: string): { own: Agent[]; listing: Agent[] } {
  const agents = directory.agents().filter((agent) => !hasLeft(agent));
  const lists = (agent: Agent): boolean => {
    const { respondTo } = accessOf(directory, agent);
    return agent.owner !== account && Array.isArray(respondTo) && respondTo.includes(account);
  };
  return { own: agents.filter(({ owner }) => owner === account), listing: agents.filter(lists) };
}

export function resetEffects(tx: Transaction, account: string): ResetEffects {
  const { directory, now } = tx;
  const { own, listing } = affectedAgents(tx, account);
  const names = (all: Array<{ name: string }>): string[] => all.map(({ name }) => name).sort();
  return {
    name: directory.nameOf(account),
    hosts: names(directory.hostsOf(account)),
    agents: names(own.filter(({ hosts }) => hosts.length > 0)),
    outsideAgents: names(own.filter(({ hosts }) => hosts.length === 0)),
    listedBy: names(listing),
    hasRecoveryCode: validRecoveryKeys(directory.keysOf(account), now).length > 0,
  };
}

/** `by` is an admin, or the relay for a shell on its machine. Returns when the link expires. */
export function createResetLink(tx: Transaction, by: string, target: string, code: string): number {
  for (const link of openLinks(tx)) if (link.target === target) tx.data.links.remove(link.id);
  const expiresAt = tx.now + RESET_TTL_MS;
  tx.data.links.put({
    id: digest(code),
    type: 'reset',
    by,
    target,
    expiresAt,
    usesLeft: 1,
    sealed: null,
    seq: tx.data.head,
  });
  tx.audit({ type: 'reset_link_created', ...partiesOf(tx, by, target), expiresAt });
  return expiresAt;
}

export const issueResetLink = (
  { addresses }: RelayNode,
  tx: Transaction,
  by: string,
  target: string,
  code: string,
): Output<'resets.create'> => ({
  url: formatLink(addresses.url, 'reset', code),
  expiresAt: createResetLink(tx, by, target, code),
  warnings: addresses.isLoopbackOnly ? [LOOPBACK_WARNING] : [],
  effects: resetEffects(tx, target),
});

const partiesOf = (tx: Transaction, by: string, target: string): { actor?: Party; subject: Party } => ({
  ...(by !== tx.relay && { actor: tx.party(by) }),
  subject: tx.party(target),
});

/** The channel that newcomers join, or else the open channel with the most members. */
function findAnnouncementChannel({ directory }: Transaction): Channel | undefined {
  const size = ({ members }: Channel): number => Object.keys(members).length;
  return directory
    .liveChannels()
    .filter((channel) => !channel.private && !channel.archived && !channel.unlisted)
    .sort((a, b) => Number(b.autoJoin) - Number(a.autoJoin) || size(b) - size(a))[0];
}

function announce(tx: Transaction, by: string, { name, pubkey }: Person): void {
  const channel = findAnnouncementChannel(tx);
  const maker = by === tx.relay ? "made on the relay's machine" : `from ${tx.directory.nameOf(by)}`;
  const text = `${name}'s account has a new key, by a reset link ${maker}. If ${name} did not ask for it, someone else can now write as ${name} and read their DMs.`;
  if (channel) tx.postNotice(channel.id, 'key_reset', text, [['p', pubkey]]);
}

function claimReset(tx: Transaction, key: string, code: string): Person {
  const used = tx.data.links.get(digest(code));
  // Claiming twice is allowed, because the first reply may have been lost.
  if (used?.target && used.joined?.includes(key)) return personOf(tx, used.target);

  const link = requireValidLink(tx, key, code, 'reset');
  const person = personOf(tx, link.target);
  const { own, listing } = affectedAgents(tx, person.pubkey);
  tx.data.links.put({ ...link, usesLeft: 0, joined: [key] });
  tx.audit({ type: 'key_reset', ...partiesOf(tx, link.by, person.pubkey), key });
  recordChange(tx, person, {
    type: 'reset',
    key,
    at: Math.floor(tx.now),
    previous: headOf(historyOf(tx.relay, person)),
  });
  for (const agent of [...own, ...listing]) tx.ledger.markForReview(agent.pubkey);
  announce(tx, link.by, person);
  return person;
}

export const resetHandlers: OperationHandlers<`resets.${'preview' | 'create' | 'check' | 'claim'}`> = {
  'resets.preview'({ node, caller }, { name }) {
    const target = findMember(node.store.directory, name).pubkey;
    return node.store.read(caller, { type: 'readReset', target }, (tx) => resetEffects(tx, target));
  },

  'resets.create'({ node, caller }, { name }) {
    node.rates.take('write', caller);
    const [target, code] = [findMember(node.store.directory, name).pubkey, randomHex(16)];
    return node.store.write(caller, { type: 'resetKey', target }, (tx) =>
      issueResetLink(node, tx, caller, target, code),
    );
  },

  'resets.check'({ node, caller }, { code }) {
    node.rates.take('claim', caller);
    // As in a claim, the code is the credential.
    return node.store.readAsRelay((tx) => {
      const { pubkey } = personOf(tx, requireValidLink(tx, caller, code, 'reset').target);
      return { ...resetEffects(tx, pubkey), workspace: tx.relay };
    });
  },

  'resets.claim'({ node, caller, key }, { code }) {
    node.rates.take('claim', caller);
    return node.store.write(caller, { type: 'claimLink' }, (tx) => ({
      name: claimReset(tx, key, code).name,
      workspace: tx.relay,
    }));
  },
};
