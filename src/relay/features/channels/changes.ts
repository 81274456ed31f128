// Changes to channels, each with the events by which NIP-29 and Buzz clients learn of it.
import type { Invitee } from '../../../policy/act.ts';
import { type Channel, isChat } from '../../../protocol/directory.ts';
import { digest, type Tag } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { ChannelRole } from '../../../protocol/shapes.ts';
import { toSeconds } from '../../../protocol/time.ts';
import type { Transaction } from '../../core/transaction.ts';

const when = (condition: unknown, ...tags: Tag[]): Tag[] => (condition ? tags : []);

/** A UUID that nobody could have taken beforehand, unless they knew the seed. */
export const derivedChannelId = (seed: string): string =>
  digest(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

const identifiers = (channel: Channel): Tag[] => [
  ['d', channel.id],
  ...[channel.type, ...channel.labels].map((label) => ['t', label]),
  ['P', channel.creator],
];

function issueMetadata(tx: Transaction, channel: Channel): void {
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
  tx.appendRelayEvent({ kind: Kind.channelMetadata, tags, content: '' }, { channel: channel.id });
}

function issueMembers(tx: Transaction, channel: Channel): void {
  const members = Object.entries(channel.members);
  const admins = members.flatMap(([pubkey, role]) => when(role === 'owner' || role === 'admin', ['p', pubkey, role]));
  const everyone = members.map(([pubkey, role]) => ['p', pubkey, '', role]);
  tx.appendRelayEvent(
    { kind: Kind.channelAdmins, tags: [...identifiers(channel), ...admins], content: '' },
    { channel: channel.id },
  );
  tx.appendRelayEvent(
    { kind: Kind.channelMembers, tags: [...identifiers(channel), ...everyone], content: '' },
    { channel: channel.id },
  );
}

/** A line in the channel's own history (kind 40099). */
export function logChannelChange(
  tx: Transaction,
  channel: string,
  news: { type: string; actor: string } & Record<string, unknown>,
): void {
  tx.appendRelayEvent({ kind: Kind.channelNews, tags: [['h', channel]], content: JSON.stringify(news) }, { channel });
}

/** Tells one key that it is in or out, and lets the ledger act on that. */
export function notifyMember(
  tx: Transaction,
  channel: Channel,
  change: { target: string; actor: string; added: boolean },
): void {
  const { target, actor, added } = change;
  const content = JSON.stringify({ type: added ? 'member_added' : 'member_removed', channel_id: channel.id, actor });
  const tags = [
    ['p', target],
    ['h', channel.id],
    ['t', channel.type],
  ];
  tx.appendRelayEvent(
    { kind: added ? Kind.memberAdded : Kind.memberRemoved, tags, content },
    { channel: channel.id, audience: target },
  );
  noteChannelsChanged(tx, target);
}

/** Says that a member's channels have changed. A chat's host must hear of it too, as rooms cap its autonomy. */
export function noteChannelsChanged(tx: Transaction, pubkey: string): void {
  const member = tx.directory.member(pubkey);
  tx.ledger.touch(pubkey);
  for (const host of isChat(member) ? member.hosts : []) tx.hintHost(host);
}

export function createChannel(
  tx: Transaction,
  fields: Pick<Channel, 'id' | 'name' | 'creator' | 'members'> & Partial<Channel>,
): Channel {
  const channel: Channel = {
    ...{ type: 'stream', private: false, unlisted: false, autoJoin: false, archived: false, deleted: false },
    ...{ labels: [], joinRole: 'member', about: null, topic: null, purpose: null, ttl: null, hiddenBy: [] },
    createdAt: tx.now,
    ...fields,
  };
  const { id, creator: actor } = channel;
  const participants = Object.keys(channel.members);
  saveChannel(tx, channel);
  issueMembers(tx, channel);
  logChannelChange(
    tx,
    id,
    channel.type === 'dm' ? { type: 'dm_created', actor, participants } : { type: 'channel_created', actor },
  );
  for (const target of participants) notifyMember(tx, channel, { target, actor, added: true });
  return channel;
}

export function saveChannel(tx: Transaction, channel: Channel): void {
  tx.putChannel(channel);
  issueMetadata(tx, channel);
}

export const defaultRole = (tx: Transaction, pubkey: string): ChannelRole =>
  tx.directory.agent(pubkey) ? 'bot' : 'member';

/** Adds members, or changes their roles. */
export function addToChannel(tx: Transaction, channelId: string, invitees: Invitee[], actor: string): void {
  const before = tx.channel(channelId);
  const channel = {
    ...before,
    members: { ...before.members, ...Object.fromEntries(invitees.map(({ pubkey, role }) => [pubkey, role])) },
  };
  tx.putChannel(channel);
  issueMembers(tx, channel);
  for (const { pubkey: target } of invitees) {
    if (!(target in before.members)) logChannelChange(tx, channel.id, { type: 'member_joined', actor, target });
    notifyMember(tx, channel, { target, actor, added: true });
  }
}

export function removeFromChannel(tx: Transaction, channelId: string, target: string, actor: string): void {
  const before = tx.channel(channelId);
  const { [target]: _, ...members } = before.members;
  const channel = { ...before, members };
  tx.putChannel(channel);
  issueMembers(tx, channel);
  logChannelChange(
    tx,
    channel.id,
    target === actor ? { type: 'member_left', actor } : { type: 'member_removed', actor, target },
  );
  notifyMember(tx, channel, { target, actor, added: false });
}
