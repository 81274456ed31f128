// Changes to channels, each with the events by which NIP-29 and Buzz clients learn of it.
import type { Invitee } from '../../../policy/act.ts';
import { type Channel, isChat } from '../../../protocol/directory.ts';
import { digest, type Tag } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { ChannelRole } from '../../../protocol/shapes.ts';
import { toSeconds } from '../../../protocol/time.ts';
import type { Desk } from '../../core/transaction.ts';

const when = (condition: unknown, ...tags: Tag[]): Tag[] => (condition ? tags : []);

/** A UUID that nobody could have taken beforehand, unless they knew the seed. */
export const derivedChannelId = (seed: string): string =>
  digest(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

const identifiers = (channel: Channel): Tag[] => [
  ['d', channel.id],
  ...[channel.type, ...channel.labels].map((label) => ['t', label]),
  ['P', channel.creator],
];

function issueMetadata(desk: Desk, channel: Channel): void {
  const optional = { about: channel.about, topic: channel.topic, purpose: channel.purpose, ttl: channel.ttl };
  const tags = [
    ...identifiers(channel),
    ['name', channel.name],
    ['created_at', String(toSeconds(channel.createdAt))],
    ['join_role', channel.joinRole],
    ...(channel.private ? [['private'], ['closed']] : [['public']]),
    ...when(channel.private || channel.joinRole === 'guest', ['restricted']),
    ...when(channel.unlisted, ['unlisted']),
    ...when(channel.archived, ['archived', 'true']),
    ...when(channel.type === 'dm', ['hidden'], ...Object.keys(channel.members).map((pubkey) => ['p', pubkey])),
    ...Object.entries(optional).flatMap(([name, value]) => when(value, [name, String(value)])),
  ];
  desk.issue({ kind: Kind.channelMetadata, tags, content: '' }, { channel: channel.id });
}

function issueMembers(desk: Desk, channel: Channel): void {
  const members = Object.entries(channel.members);
  const admins = members.flatMap(([pubkey, role]) => when(role === 'owner' || role === 'admin', ['p', pubkey, role]));
  const everyone = members.map(([pubkey, role]) => ['p', pubkey, '', role]);
  desk.issue(
    { kind: Kind.channelAdmins, tags: [...identifiers(channel), ...admins], content: '' },
    { channel: channel.id },
  );
  desk.issue(
    { kind: Kind.channelMembers, tags: [...identifiers(channel), ...everyone], content: '' },
    { channel: channel.id },
  );
}

/** A line in the channel's own history (kind 40099). */
export function report(
  desk: Desk,
  channel: string,
  news: { type: string; actor: string } & Record<string, unknown>,
): void {
  desk.issue({ kind: Kind.channelNews, tags: [['h', channel]], content: JSON.stringify(news) }, { channel });
}

/** Tells one key that it is in or out, and lets the ledger act on that. */
export function notify(desk: Desk, channel: Channel, change: { target: string; actor: string; added: boolean }): void {
  const { target, actor, added } = change;
  const content = JSON.stringify({ type: added ? 'member_added' : 'member_removed', channel_id: channel.id, actor });
  const tags = [
    ['p', target],
    ['h', channel.id],
    ['t', channel.type],
  ];
  desk.issue(
    { kind: added ? Kind.memberAdded : Kind.memberRemoved, tags, content },
    { channel: channel.id, audience: target },
  );
  reconsider(desk, target);
}

/** Says that a member's channels have changed. A chat's host must hear of it too, as rooms cap its autonomy. */
export function reconsider(desk: Desk, pubkey: string): void {
  const member = desk.directory.member(pubkey);
  desk.ledger.touch(pubkey);
  for (const host of isChat(member) ? member.hosts : []) desk.hintHost(host);
}

export function foundChannel(
  desk: Desk,
  fields: Pick<Channel, 'id' | 'name' | 'creator' | 'members'> & Partial<Channel>,
): Channel {
  const channel: Channel = {
    ...{ type: 'stream', private: false, unlisted: false, autoJoin: false, archived: false, deleted: false },
    ...{ labels: [], joinRole: 'member', about: null, topic: null, purpose: null, ttl: null, hiddenBy: [] },
    createdAt: desk.now,
    ...fields,
  };
  const { id, creator: actor } = channel;
  const participants = Object.keys(channel.members);
  describeChannel(desk, channel);
  issueMembers(desk, channel);
  report(
    desk,
    id,
    channel.type === 'dm' ? { type: 'dm_created', actor, participants } : { type: 'channel_created', actor },
  );
  for (const target of participants) notify(desk, channel, { target, actor, added: true });
  return channel;
}

export function describeChannel(desk: Desk, channel: Channel): void {
  desk.putChannel(channel);
  issueMetadata(desk, channel);
}

export const defaultRole = (desk: Desk, pubkey: string): ChannelRole =>
  desk.directory.agent(pubkey) ? 'bot' : 'member';

/** Adds members, or changes their roles. */
export function addMembers(desk: Desk, channelId: string, invitees: Invitee[], actor: string): void {
  const before = desk.channel(channelId);
  const channel = {
    ...before,
    members: { ...before.members, ...Object.fromEntries(invitees.map(({ pubkey, role }) => [pubkey, role])) },
  };
  desk.putChannel(channel);
  issueMembers(desk, channel);
  for (const { pubkey: target } of invitees) {
    if (!(target in before.members)) report(desk, channel.id, { type: 'member_joined', actor, target });
    notify(desk, channel, { target, actor, added: true });
  }
}

export function removeMember(desk: Desk, channelId: string, target: string, actor: string): void {
  const before = desk.channel(channelId);
  const { [target]: _, ...members } = before.members;
  const channel = { ...before, members };
  desk.putChannel(channel);
  issueMembers(desk, channel);
  report(
    desk,
    channel.id,
    target === actor ? { type: 'member_left', actor } : { type: 'member_removed', actor, target },
  );
  notify(desk, channel, { target, actor, added: false });
}
