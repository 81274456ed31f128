// Creating, editing and deleting channels (NIP-29).

import { type Delivery, sortBySeq } from '../../../ledger/delivery.ts';
import type { Channel } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { findTag, type NostrEvent, tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { type Autonomy, isRoom } from '../../../protocol/terminal-chats.ts';
import { recipientChannelKey } from '../../../store/records.ts';
import { channelOf, type KindHandler, type KindHandlers, pubkeysOf, readChoiceTag } from '../../core/handler.ts';
import { takeQuota } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import {
  createChannel,
  defaultRole,
  handleChannelsChanged,
  logChannelChange,
  notifyMember,
  saveChannel,
} from './changes.ts';

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const CHANNEL_TYPES = ['stream', 'forum', 'workflow'] as const;
const EDITABLE_TAGS = [
  'name',
  'about',
  'visibility',
  'archived',
  'ttl',
  't',
  'join_role',
  'unlisted',
  'topic',
  'purpose',
  'auto_join',
  'autonomy_cap',
];

function parseName(typed: string): string {
  const name = typed.trim().replace(/^#/, '').normalize();
  if (/^[^@#\s\p{Cc}][^\p{Cc}]{0,99}$/u.test(name)) return name;
  throw new Refusal('invalid', "a channel's name has 1 to 100 characters on one line, and does not begin with @ or #");
}

function parseLabels(event: NostrEvent): string[] {
  const labels = [...new Set(tagValues(event, 't'))].filter((label) => label !== '');
  const isLabel = (label: string): boolean =>
    /^[a-z0-9.:-]{1,64}$/.test(label) && ![...CHANNEL_TYPES, 'dm', 'system'].includes(label);
  if (labels.length <= 8 && labels.every(isLabel)) return labels;
  throw new Refusal(
    'invalid',
    "a channel has at most 8 labels of a-z, 0-9, '.', ':' and '-', and a label cannot be the name of a channel type",
  );
}

function parseTtl(text: string): number | null {
  if (/^\d{0,9}$/.test(text)) return Number(text) || null;
  throw new Refusal('invalid', 'ttl must be a number of seconds');
}

/** Buzz's clients send `visibility`, and NIP-29 clients a bare `private` tag. Omitting that tag opens no channel. */
function parseIsPrivate(event: NostrEvent): boolean | undefined {
  const visibility = readChoiceTag(event, 'visibility', ['open', 'private']);
  if (visibility) return visibility === 'private';
  return findTag(event, 'private') ? true : undefined;
}

/** Only the fields that the event's tags set. */
function parseFields(event: NostrEvent): Partial<Channel> {
  const read = <Value>(name: string, parse: (text: string) => Value): Value | undefined => {
    const text = tagValue(event, name);
    return text === undefined ? undefined : parse(text);
  };
  const flag = (name: string): boolean | undefined =>
    read(name, () => readChoiceTag(event, name, ['true', 'false']) === 'true');
  const text = (name: string): string | null | undefined => read(name, (value) => value || null);
  const fields: Partial<Channel> = {
    name: read('name', parseName),
    private: parseIsPrivate(event),
    joinRole: readChoiceTag(event, 'join_role', ['member', 'guest']),
    labels: read('t', () => parseLabels(event)),
    ttl: read('ttl', parseTtl),
    cap: read('autonomy_cap', () => Number(readChoiceTag(event, 'autonomy_cap', ['0', '1', '2'])) as Autonomy),
    about: text('about'),
    topic: text('topic'),
    purpose: text('purpose'),
    archived: flag('archived'),
    unlisted: flag('unlisted'),
    autoJoin: flag('auto_join'),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** Buzz's clients expect the prefix `invalid`, but callers of operations get the code `conflict`. */
class DuplicateNameRefusal extends Refusal {
  override readonly code = 'conflict';
}

function checkNameIsFree(tx: Transaction, channel: Pick<Channel, 'id' | 'name'> & Partial<Channel>): void {
  const isListed = (it: Partial<Channel>): boolean => !it.private && !it.unlisted;
  const sameName = tx.directory.findChannels(`name:${channel.name.toLowerCase()}`);
  if (isListed(channel) && sameName.some((other) => other.id !== channel.id && isListed(other))) {
    throw new DuplicateNameRefusal(
      'invalid',
      `an open channel named "${channel.name}" already exists`,
      'Join that one, or pick another name.',
    );
  }
}

/** In an open channel, a recipient need not be a member. */
const openDeliveriesIn = ({ data, directory }: Transaction, channel: string): Delivery[] =>
  directory
    .findMembers('person', 'agent')
    .flatMap(({ pubkey }) => sortBySeq(data.deliveries.where('open_in', recipientChannelKey(pubkey, { channel }))));

const handleCreate: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const id = channelOf(event);
  const { name, archived: _, autoJoin: __, cap: ___, ...fields } = parseFields(event);
  const others = pubkeysOf(tx.directory, event, 0, limits.tags).filter((pubkey) => pubkey !== actor);
  if (!UUID.test(id)) throw new Refusal('invalid', "a channel's id is a lowercase UUID");
  if (name === undefined) throw new Refusal('invalid', 'a channel needs a name tag');
  if (others.length > limits.initialMembers)
    throw new Refusal('invalid', `a channel may start with at most ${limits.initialMembers} members`);
  const invitees = others.map((pubkey) => ({ pubkey, role: defaultRole(tx, pubkey) }));
  return {
    act: { type: 'createChannel', private: fields.private ?? false, invitees },
    apply() {
      if (tx.directory.channels.has(id)) throw new Refusal('duplicate', 'channel already exists');
      checkNameIsFree(tx, { ...fields, id, name });
      takeQuota(tx, actor, 'channel');
      saveEvent({ channel: id });
      const members = Object.fromEntries([[actor, 'owner'], ...invitees.map(({ pubkey, role }) => [pubkey, role])]);
      createChannel(tx, {
        ...fields,
        id,
        name,
        type: readChoiceTag(event, 'channel_type', CHANNEL_TYPES) ?? 'stream',
        creator: actor,
        members,
      });
      return undefined;
    },
  };
};

const handleEdit: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const id = channelOf(event);
  const changes = parseFields(event);
  const fields = EDITABLE_TAGS.filter(
    (name) => (name === 'visibility' ? changes.private : tagValue(event, name)) !== undefined,
  );
  return {
    act: { type: 'editChannel', channel: id, fields, makesPrivate: changes.private === true },
    apply() {
      if (fields.length === 0)
        throw new Refusal('invalid', `nothing to change: give one of ${EDITABLE_TAGS.join(', ')}`);
      const before = tx.channel(id);
      const channel = { ...before, ...changes };
      channel.autoJoin &&= !channel.private;
      checkNameIsFree(tx, channel);
      saveEvent({ channel: id });
      saveChannel(tx, channel);

      for (const field of ['topic', 'purpose'] as const) {
        if (channel[field] !== before[field])
          logChannelChange(tx, id, { type: `${field}_changed`, actor, [field]: channel[field] ?? '' });
      }
      if (isRoom(channel) || isRoom(before))
        for (const pubkey of Object.keys(channel.members)) handleChannelsChanged(tx, pubkey);
      if (channel.private !== before.private) {
        logChannelChange(tx, id, {
          type: 'visibility_changed',
          actor,
          visibility: channel.private ? 'private' : 'open',
        });
        for (const { to } of openDeliveriesIn(tx, id)) tx.ledger.markForReview(to);
      }
      if (channel.archived !== before.archived)
        logChannelChange(tx, id, { type: channel.archived ? 'channel_archived' : 'channel_unarchived', actor });
      if (before.archived && !channel.archived) {
        for (const target of Object.keys(channel.members)) notifyMember(tx, channel, { target, actor, added: true });
      }
      return undefined;
    },
  };
};

const handleDelete: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const id = channelOf(event);
  return {
    act: { type: 'deleteChannel', channel: id },
    apply() {
      const channel = tx.channel(id);
      saveEvent({ channel: id });
      for (const delivery of openDeliveriesIn(tx, id)) tx.ledger.cancel(delivery.id, 'deleted');
      for (const target of Object.keys(channel.members)) notifyMember(tx, channel, { target, actor, added: false });
      tx.putChannel({ ...channel, deleted: true });
      return undefined;
    },
  };
};

export const channelKinds: KindHandlers = {
  [Kind.createChannel]: handleCreate,
  [Kind.editChannel]: handleEdit,
  [Kind.deleteChannel]: handleDelete,
};
