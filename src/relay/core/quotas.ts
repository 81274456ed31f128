// Limits on what a member creates. They are checked only when something is added, so what is stored always stays usable.
import { ownerOf } from '../../protocol/directory.ts';
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { DAY, HOUR } from '../../protocol/time.ts';
import type { Transaction } from './transaction.ts';

type Creation = 'channel' | 'dm' | 'agent' | 'chat' | 'host' | 'link';

/** Each has its own limit for a day, so that a runaway agent cannot stop its owner signing in or pairing a host. */
const GROUPS = {
  work: { who: 'a person and their agents create', what: 'channels, DMs, huddles, agents and chats' },
  access: { who: 'a person creates', what: 'hosts, links and tokens' },
};
type Group = keyof typeof GROUPS;

interface Quota {
  limit: keyof typeof limits;
  group: Group;
  /** How many the member has now. */
  count(tx: Transaction, member: string): number;
  what: string;
  fix: string;
}

const QUOTAS: Record<Creation, Quota> = {
  channel: {
    limit: 'channels',
    group: 'work',
    count: ({ directory }, member) => directory.countChannels(`creator:${member}`),
    what: 'channels of their own that are not archived',
    fix: 'Archive or delete one that you created.',
  },
  dm: {
    limit: 'dms',
    group: 'work',
    count: ({ directory }, member) => directory.countChannels(`dmCreator:${member}`),
    what: 'DMs that they opened',
    fix: 'Use one of those, or a private channel.',
  },
  agent: {
    limit: 'agents',
    group: 'work',
    count: ({ directory }, owner) => directory.findAgents(`agentOf:${owner}`).length,
    what: 'agents',
    fix: 'Run `wilco agents remove NAME` for one that you no longer use.',
  },
  chat: {
    limit: 'chats',
    group: 'work',
    count: ({ directory }, owner) => directory.findAgents(`chatOf:${owner}`).length,
    what: 'terminal chats open',
    fix: 'End one of them.',
  },
  host: {
    limit: 'hosts',
    group: 'access',
    count: ({ directory }, owner) => directory.hostsOf(owner).length,
    what: 'hosts',
    fix: 'Run `wilco hosts remove NAME` for one that you no longer use.',
  },
  link: {
    limit: 'links',
    group: 'access',
    count: ({ data, now }, member) =>
      data.links.where('open_by', member).filter(({ expiresAt }) => expiresAt > now).length,
    what: 'links that still work',
    fix: 'Revoke an invite, or wait until a link expires.',
  },
};

/** A record outlasts what it stands for, so creating and deleting in a loop must be limited too. */
export function chargeCreation({ data, directory, now }: Transaction, creator: string, group: Group): void {
  const member = directory.member(creator);
  const id = `${(member && ownerOf(member)) ?? creator}:created:${group}`;
  const stored = data.throttles.get(id);
  const [since = now] = stored?.uses ?? [];
  // The clock may have been set back.
  const isSameDay = since <= now && now < since + DAY;
  const count = isSameDay ? (stored?.count ?? 0) : 0;
  if (count >= limits.creationsPerDay) {
    const { who, what } = GROUPS[group];
    // It is not `rate-limited`, which clients retry, and which would fail the heartbeat that carries a chat's join.
    throw new Refusal(
      'invalid',
      `${who} at most ${limits.creationsPerDay} ${what} a day`,
      `Try again in ${Math.ceil((since + DAY - now) / HOUR)} h.`,
    );
  }
  data.throttles.put({ id, uses: [isSameDay ? since : now], count: count + 1 });
}

/** Throws unless the member may have one more of these. Call it before the record is added. */
export function takeQuota(tx: Transaction, member: string, creation: Creation): void {
  const { limit, group, count, what, fix } = QUOTAS[creation];
  if (count(tx, member) >= limits[limit])
    throw new Refusal('invalid', `a member has at most ${limits[limit]} ${what}`, fix);
  chargeCreation(tx, member, group);
}
