// Changes to who is in the workspace, each with its NIP-43 events.
import { withAttestation } from '../../../policy/reset-keys.ts';
import { type Agent, hasLeft, isChat, type Member, type Person } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { freeHandle, RELAY_HANDLE } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { RelayRole } from '../../../protocol/shapes.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addToChannel, createChannel, defaultRole, removeFromChannel } from '../channels/changes.ts';
import { auditRemoval } from './audit-removal.ts';

export function nearestFreeHandle({ directory }: Transaction, wanted: string, pubkey: string): string {
  return freeHandle(wanted, (handle) => {
    const holders = directory.findMembers(`handle:${handle}`);
    return handle === RELAY_HANDLE || holders.some((holder) => holder.pubkey !== pubkey);
  });
}

/** A handle that was asked for explicitly is refused if it is taken, and never silently changed. */
function claimHandle(tx: Transaction, wanted: string, pubkey: string): string {
  const free = nearestFreeHandle(tx, wanted, pubkey);
  if (free !== wanted) throw new WilcoError('conflict', `The handle ${wanted} is taken. Try ${free}.`);
  return wanted;
}

/** The fields that every new member starts with. A returning member keeps their handle if it is still free. */
function newMemberFields(
  tx: Transaction,
  pubkey: string,
  name: string | undefined,
  defaultPrefix: string,
): Omit<Person, 'type' | 'role'> {
  const known = tx.directory.identities.get(pubkey);
  const former = known?.type === 'person' || known?.type === 'agent' ? known : undefined;
  return {
    pubkey,
    name: name
      ? claimHandle(tx, name, pubkey)
      : nearestFreeHandle(tx, former?.name ?? `${defaultPrefix}-${pubkey.slice(0, 6)}`, pubkey),
    named: name !== undefined || (former?.named ?? false),
    removed: false,
    archived: false,
    addPolicy: former?.addPolicy ?? 'anyone',
  };
}

export function appendRosterEvent(tx: Transaction): void {
  const people = tx.directory
    .findMembers('person')
    .flatMap((member) => (member.type === 'person' ? [['member', member.pubkey, member.role]] : []));
  tx.appendRelayEvent({ kind: Kind.roster, tags: [['-'], ...people], content: '' });
}

export function joinDefaultChannels(tx: Transaction, pubkey: string, actor: string): void {
  for (const { id, members } of tx.directory.findChannels('autoJoin')) {
    if (!(pubkey in members)) addToChannel(tx, id, [{ pubkey, role: defaultRole(tx, pubkey) }], actor);
  }
}

const agentsOf = ({ directory }: Transaction, owner: string): Agent[] =>
  [...directory.identities.values()].flatMap((it) =>
    it.type === 'agent' && it.owner === owner && !it.removed ? [it] : [],
  );

export function addPerson(
  tx: Transaction,
  { pubkey, name, role }: { pubkey: string; name?: string; role: RelayRole },
): Person {
  const known = tx.directory.identities.get(pubkey);
  if (known && known.type !== 'person') {
    throw new WilcoError(
      'conflict',
      `That key belongs to the ${known.type} ${known.name}, and cannot become a person's.`,
    );
  }
  const person: Person = {
    // A returning person keeps their key history, or their first key would count again.
    ...known,
    ...newMemberFields(tx, pubkey, name, 'person'),
    type: 'person',
    role,
    seq: tx.data.head,
  };
  // Agents and hosts are admitted while their owner is, so a returning person's would otherwise return too.
  for (const old of known ? [...agentsOf(tx, pubkey), ...tx.directory.hostsOf(pubkey)] : [])
    tx.putIdentity({ ...old, removed: true, ...(old.type === 'host' && { ownerRejoined: true }) });
  tx.putIdentity(person);
  tx.appendRelayEvent({ kind: Kind.memberJoinedRelay, tags: [['-'], ['p', pubkey]], content: '' });
  appendRosterEvent(tx);
  joinDefaultChannels(tx, pubkey, pubkey);
  return person;
}

export type NewAgent = Pick<Agent, 'pubkey' | 'owner' | 'authTag' | 'respondTo'> &
  Partial<Pick<Agent, 'name' | 'hosts' | 'confinement' | 'parallel' | 'chat'>>;

export function addAgent(tx: Transaction, { name, hosts = [], parallel = 1, ...fields }: NewAgent): Agent {
  const before = tx.directory.agent(fields.pubkey);
  if (!before || hasLeft(before)) takeQuota(tx, fields.owner, fields.chat ? 'chat' : 'agent');
  const agent: Agent = {
    ...newMemberFields(tx, fields.pubkey, name, 'agent'),
    ...fields,
    ...withAttestation(tx.directory, before, fields.authTag),
    type: 'agent',
    hosts,
    parallel,
    stopped: before?.stopped ?? false,
  };
  tx.putIdentity(agent);
  tx.ledger.markForReview(agent.pubkey);
  // Adding an agent again only edits it. Terminal chats come and go all day, so the trail leaves them out.
  if (!agent.chat && (!before || isChat(before))) {
    const [owner, subject] = [tx.party(agent.owner), tx.party(agent.pubkey)];
    tx.audit({ type: 'agent_added', actor: owner, subject, owner, hosts: hosts.map((host) => tx.party(host)) });
  }
  return agent;
}

/** If a channel has lost its last owner, promotes its first admin, or else its first person, to manage it. */
function ensureChannelOwner(tx: Transaction, channel: string, actor: string): void {
  const members = Object.entries(tx.channel(channel).members);
  if (members.some(([, role]) => role === 'owner')) return;
  const people = members.filter(([pubkey, role]) => role !== 'guest' && tx.directory.member(pubkey)?.type === 'person');
  const [pubkey] = people.find(([, role]) => role === 'admin') ?? people[0] ?? [];
  if (pubkey) addToChannel(tx, channel, [{ pubkey, role: 'owner' }], actor);
}

/** Removes a member. A person's agents lose access too, and the open deliveries to all of them fail. */
export function removeMember(tx: Transaction, member: Member, actor: string): void {
  auditRemoval(tx, member, actor);
  const removed = [member, ...(member.type === 'person' ? agentsOf(tx, member.pubkey) : [])];
  for (const identity of removed) {
    for (const { id } of tx.directory.findChannels(`member:${identity.pubkey}`)) {
      removeFromChannel(tx, id, identity.pubkey, actor);
      ensureChannelOwner(tx, id, actor);
    }
    tx.ledger.markForReview(identity.pubkey);
    for (const rows of [tx.data.histories, tx.data.lastErrors]) rows.remove(identity.pubkey);
    for (const host of identity.type === 'agent' ? identity.hosts : []) tx.hintHost(host);
  }
  tx.putIdentity({ ...member, removed: true, ...(member.type === 'person' && { seq: tx.data.head }) });
  if (member.type === 'agent') return;
  tx.appendRelayEvent({ kind: Kind.memberLeftRelay, tags: [['-'], ['p', member.pubkey]], content: '' });
  appendRosterEvent(tx);
}

/** Creates the workspace's owner and first channel, unless the workspace already has members. */
export function createWorkspace(tx: Transaction, owner: { pubkey: string; name: string }, general: string): void {
  if (tx.directory.identities.size > 0) return;
  addPerson(tx, { ...owner, role: 'owner' });
  tx.audit({ type: 'workspace_created', actor: tx.party(owner.pubkey), subject: tx.party(owner.pubkey) });
  createChannel(tx, {
    id: general,
    name: 'general',
    creator: owner.pubkey,
    members: { [owner.pubkey]: 'owner' },
    autoJoin: true,
  });
}
