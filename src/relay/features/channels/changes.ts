// Changes to channels. Each also appends the events that announce it to NIP-29 and Buzz clients.
import type { Invitee } from '../../../policy/act.ts';
import { type Channel, isChat } from '../../../protocol/directory.ts';
import { digest, type Tag } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { ChannelRole } from '../../../protocol/shapes.ts';
import { toSeconds } from '../../../protocol/time.ts';
import type { Transaction } from '../../core/transaction.ts';

const tagsIf = (condition: unknown, ...tags: Tag[]): Tag[] => (condition ? tags : []);

/** A UUID that nobody can take in advance without knowing the seed. */
export const derivedChannelId = (seed: string): string =>
  digest(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

const identifyingTags = (channel: Channel): Tag[] => [
  ['d', channel.id],
  ...[channel.type, ...channel.labels].map((label) => ['t', label]),
  ['P', channel.creator],
];

function appendMetadataEvent(tx: Transaction, channel: Channel): void {
  const optional = { about: channel.about, topic: channel.topic, purpose: channel.purpose, ttl: channel.ttl };
  const tags = [
    ...identifyingTags(channel),
    ['name', channel.name],
    ['created_at', String(toSeconds(channel.createdAt))],
    ['join_role', channel.joinRole],
    ...(channel.private ? [['private'], ['closed']] : [['public']]),
    ...tagsIf(channel.private || channel.joinRole === 'guest', ['restricted']),
    ...tagsIf(channel.unlisted, ['unlisted']),
    ...tagsIf(channel.archived, ['archived', 'true']),
    ...tagsIf(channel.type === 'dm', ['hidden'], ...Object.keys(channel.members).map((pubkey) => ['p', pubkey])),
    ...Object.entries(optional).flatMap(([name, value]) => tagsIf(value, [name, String(value)])),
  ];
  tx.appendRelayEvent({ kind: Kind.channelMetadata, tags, content: '' }, { channel: channel.id });
}

function appendMemberEvents(tx: Transaction, channel: Channel): void {
  const members = Object.entries(channel.members);
  const admins = members.flatMap(([pubkey, role]) => tagsIf(role === 'owner' || role === 'admin', ['p', pubkey, role]));
  const everyone = members.map(([pubkey, role]) => ['p', pubkey, '', role]);
  tx.appendRelayEvent(
    { kind: Kind.channelAdmins, tags: [...identifyingTags(channel), ...admins], content: '' },
    { channel: channel.id },
  );
  tx.appendRelayEvent(
    { kind: Kind.channelMembers, tags: [...identifyingTags(channel), ...everyone], content: '' },
    { channel: channel.id },
  );
}

/** Publishes a channel's lists again, because a key in them has changed. */
export function republishChannel(tx: Transaction, channel: Channel): void {
  appendMetadataEvent(tx, channel);
  appendMemberEvents(tx, channel);
}

/** Adds a line to the channel's history (kind 40099). */
export function logChannelChange(
  tx: Transaction,
  channel: string,
  details: { type: string; actor: string } & Record<string, unknown>,
): void {
  tx.appendRelayEvent(
    { kind: Kind.channelChange, tags: [['h', channel]], content: JSON.stringify(details) },
    { channel },
  );
}

/** Tells a key that it was added to or removed from the channel, and has the ledger check its deliveries again. */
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
  handleChannelsChanged(tx, target);
}

/** Has the ledger check a member's deliveries again. A chat's host gets a hint too, as rooms cap its autonomy. */
export function handleChannelsChanged(tx: Transaction, pubkey: string): void {
  const member = tx.directory.member(pubkey);
  tx.ledger.markForReview(pubkey);
  for (const host of isChat(member) ? member.hosts : []) tx.hintHost(host);
}

export function createChannel(
  tx: Transaction,
  fields: Pick<Channel, 'id' | 'name' | 'creator' | 'members'> & Partial<Channel>,
): Channel {
  const channel: Channel = {
    type: 'stream',
    private: false,
    unlisted: false,
    autoJoin: false,
    archived: false,
    deleted: false,
    labels: [],
    joinRole: 'member',
    about: null,
    topic: null,
    purpose: null,
    ttl: null,
    hiddenBy: [],
    createdAt: tx.now,
    ...fields,
  };
  const { id, creator: actor } = channel;
  const participants = Object.keys(channel.members);
  saveChannel(tx, channel);
  appendMemberEvents(tx, channel);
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
  appendMetadataEvent(tx, channel);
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
  appendMemberEvents(tx, channel);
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
  appendMemberEvents(tx, channel);
  logChannelChange(
    tx,
    channel.id,
    target === actor ? { type: 'member_left', actor } : { type: 'member_removed', actor, target },
  );
  notifyMember(tx, channel, { target, actor, added: false });
}
