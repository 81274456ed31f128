// What works again after a restore, even if it was replaced, removed or revoked after the backup.
import { personBehind } from '../../policy/workflows.ts';
import { type Directory, isChat, type Person } from '../../protocol/directory.ts';
import { validRecoveryKeys } from '../../protocol/key-history.ts';
import { liveTokens } from '../../protocol/tokens.ts';
import type { AccessRecords } from '../../store/dump/access.ts';

export interface Access {
  type: 'key' | 'recovery_code' | 'host' | 'agent' | 'outside_agent' | 'token' | 'webhook';
  /** The handle of the person whose it is. */
  person: string;
  /** Null for a key and a recovery code. */
  name: string | null;
  /** Its public key, or a webhook's workflow id. */
  id: string;
  /** When it was made. Null for a person's first key, and where that is not recorded. */
  since: number | null;
}

export interface RevivedAccess extends Access {
  /** Whether it was replaced, removed or revoked after the backup. Null if there is no newer state to compare with. */
  hadEnded: boolean | null;
}

const RANK = { owner: 0, admin: 1, member: 2 };

const peopleIn = (directory: Directory): Person[] =>
  directory
    .members()
    .filter((member) => member.type === 'person')
    .sort((a, b) => RANK[a.role] - RANK[b.role] || a.name.localeCompare(b.name));

function accessOf({ directory, workflows }: AccessRecords, person: Person, now: number): Access[] {
  const entry = (type: Access['type'], id: string, name: string | null, since: number | null = null): Access => ({
    type,
    person: person.name,
    name,
    id,
    since,
  });
  const isOwn = ({ owner }: { owner: string }): boolean => owner === person.pubkey;
  const keys = directory.keysOf(person.pubkey);
  const agents = directory.agents().filter((agent) => isOwn(agent) && !isChat(agent));
  const webhooks = workflows.filter(
    ({ definition, event }) =>
      definition.trigger.on === 'webhook' && personBehind(directory, event.pubkey) === person.pubkey,
  );
  return [
    entry('key', keys.current, null, person.keyChanges?.find(({ key }) => key === keys.current)?.at),
    ...validRecoveryKeys(keys, now).map((it) => entry('recovery_code', it.pubkey, null, it.createdAt)),
    ...directory.hostsOf(person.pubkey).map((it) => entry('host', it.pubkey, it.name)),
    ...agents.map((it) => entry(it.hosts.length > 0 ? 'agent' : 'outside_agent', it.pubkey, it.name)),
    ...liveTokens(directory.tokensOf(person.pubkey), now).map((it) => entry('token', it.pubkey, it.name, it.createdAt)),
    ...webhooks.map((it) => entry('webhook', it.id, it.definition.name)),
  ];
}

const listAccess = (records: AccessRecords, now: number): Access[] =>
  peopleIn(records.directory).flatMap((person) => accessOf(records, person, now));

/** A webhook keeps its id when its secret is replaced. */
function fingerprintOf({ workflows }: AccessRecords, { type, id }: Access): string {
  const workflow = type === 'webhook' ? workflows.find((it) => it.id === id) : undefined;
  return workflow ? `${id}:${workflow.secretSeed ?? workflow.seed}` : id;
}

/** By person: the workspace's owner first, then admins, then members. */
export function listRevivedAccess(restored: AccessRecords, newer: AccessRecords | null, now: number): RevivedAccess[] {
  const stillValid = newer && new Set(listAccess(newer, now).map((it) => fingerprintOf(newer, it)));
  return listAccess(restored, now).map((it) => ({
    ...it,
    hadEnded: stillValid && !stillValid.has(fingerprintOf(restored, it)),
  }));
}
