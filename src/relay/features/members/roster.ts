// Changes to who is in the workspace, each with its NIP-43 events.
import { type Agent, hasLeft, type Member, type Person } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { freeHandle, RELAY_HANDLE } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { RelayRole } from '../../../protocol/shapes.ts';
import { addMembers, defaultRole, foundChannel, removeMember } from '../channels/changes.ts';
import type { Desk } from '../../core/transaction.ts';

export function nearestFreeHandle({ directory }: Desk, wanted: string, pubkey: string): string {
  return freeHandle(wanted, (handle) => {
    const holder = directory.handles.get(handle);
    return handle === RELAY_HANDLE || (holder !== undefined && holder.pubkey !== pubkey && !hasLeft(holder));
  });
}

/** A handle that someone asked for by name is refused if it is taken, and never changed behind their back. */
function claimHandle(desk: Desk, wanted: string, pubkey: string): string {
  const free = nearestFreeHandle(desk, wanted, pubkey);
  if (free !== wanted) throw new WilcoError('conflict', `The handle ${wanted} is taken. Try ${free}.`);
  return wanted;
}

/** What every member starts with. One who comes back keeps their handle, if it is still free. */
function arrival(desk: Desk, pubkey: string, name: string | undefined, standIn: string): Omit<Person, 'type' | 'role'> {
  const known = desk.directory.identities.get(pubkey);
  const former = known?.type === 'host' ? undefined : known;
  return {
    pubkey,
    name: name
      ? claimHandle(desk, name, pubkey)
      : nearestFreeHandle(desk, former?.name ?? `${standIn}-${pubkey.slice(0, 6)}`, pubkey),
    named: name !== undefined || (former?.named ?? false),
    removed: false,
    archived: false,
    addPolicy: former?.addPolicy ?? 'anyone',
  };
}

export function issueRoster(desk: Desk): void {
  const people = desk.directory
    .members()
    .flatMap((member) => (member.type === 'person' ? [['member', member.pubkey, member.role]] : []));
  desk.issue({ kind: Kind.roster, tags: [['-'], ...people], content: '' });
}

export function joinDefaultChannels(desk: Desk, pubkey: string, actor: string): void {
  for (const { id, autoJoin, archived, members } of desk.directory.liveChannels()) {
    if (autoJoin && !archived && !(pubkey in members))
      addMembers(desk, id, [{ pubkey, role: defaultRole(desk, pubkey) }], actor);
  }
}

const agentsOf = ({ directory }: Desk, owner: string): Agent[] =>
  [...directory.identities.values()].flatMap((it) =>
    it.type === 'agent' && it.owner === owner && !it.removed ? [it] : [],
  );

export function enrolPerson(
  desk: Desk,
  { pubkey, name, role }: { pubkey: string; name?: string; role: RelayRole },
): Person {
  const known = desk.directory.identities.get(pubkey);
  if (known && known.type !== 'person') {
    throw new WilcoError(
      'conflict',
      `That key belongs to the ${known.type} ${known.name}, and cannot become a person's.`,
    );
  }
  const person: Person = { ...arrival(desk, pubkey, name, 'person'), type: 'person', role };
  // Their agents come back with them, and others may have taken those handles meanwhile.
  for (const agent of agentsOf(desk, pubkey)) {
    const clash = agent.name === person.name || desk.directory.handles.has(agent.name);
    if (clash)
      desk.putIdentity({
        ...agent,
        name: nearestFreeHandle(desk, `agent-${agent.pubkey.slice(0, 6)}`, agent.pubkey),
        named: false,
      });
  }
  desk.putIdentity(person);
  desk.issue({ kind: Kind.memberJoinedRelay, tags: [['-'], ['p', pubkey]], content: '' });
  issueRoster(desk);
  joinDefaultChannels(desk, pubkey, pubkey);
  return person;
}

export type NewAgent = Pick<Agent, 'pubkey' | 'owner' | 'authTag' | 'respondTo'> &
  Partial<Pick<Agent, 'name' | 'hosts' | 'parallel' | 'chat'>>;

export function enrolAgent(desk: Desk, { name, hosts = [], parallel = 1, ...fields }: NewAgent): Agent {
  const stopped = desk.directory.agent(fields.pubkey)?.stopped ?? false;
  const agent: Agent = {
    ...arrival(desk, fields.pubkey, name, 'agent'),
    ...fields,
    type: 'agent',
    hosts,
    parallel,
    stopped,
  };
  desk.putIdentity(agent);
  desk.ledger.touch(agent.pubkey);
  return agent;
}

/** Nobody could manage a channel that has lost its last owner. It goes to its first admin, else its first person. */
function handDown(desk: Desk, channel: string, actor: string): void {
  const members = Object.entries(desk.channel(channel).members);
  if (members.some(([, role]) => role === 'owner')) return;
  const people = members.filter(
    ([pubkey, role]) => role !== 'guest' && desk.directory.member(pubkey)?.type === 'person',
  );
  const [pubkey] = people.find(([, role]) => role === 'admin') ?? people[0] ?? [];
  if (pubkey) addMembers(desk, channel, [{ pubkey, role: 'owner' }], actor);
}

/** Removes a member. A person's agents are cut off with them, and what waits for any of them fails. */
export function expel(desk: Desk, member: Member, actor: string): void {
  const leavers = [member, ...agentsOf(desk, member.pubkey)];
  for (const leaver of leavers) {
    for (const { id, type, members } of desk.directory.liveChannels()) {
      if (type === 'dm' || !(leaver.pubkey in members)) continue;
      removeMember(desk, id, leaver.pubkey, actor);
      handDown(desk, id, actor);
    }
    desk.ledger.touch(leaver.pubkey);
    for (const rows of [desk.facts.histories, desk.facts.lastErrors]) rows.remove(leaver.pubkey);
    for (const host of leaver.type === 'agent' ? leaver.hosts : []) desk.hintHost(host);
  }
  desk.putIdentity({ ...member, removed: true });
  if (member.type === 'agent') return;
  desk.issue({ kind: Kind.memberLeftRelay, tags: [['-'], ['p', member.pubkey]], content: '' });
  issueRoster(desk);
}

/** Makes the workspace's owner and its first channel, unless that has been done. */
export function foundWorkspace(desk: Desk, owner: { pubkey: string; name: string }, general: string): void {
  if (desk.directory.identities.size > 0) return;
  enrolPerson(desk, { ...owner, role: 'owner' });
  foundChannel(desk, {
    id: general,
    name: 'general',
    creator: owner.pubkey,
    members: { [owner.pubkey]: 'owner' },
    autoJoin: true,
  });
}
