// Joining and leaving channels, and adding and removing their members (NIP-29).
import type { Act, Invitee } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import type { PolicyResult } from '../../../policy/refusals.ts';
import type { Channel } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type ChannelRole, channelRoleSchema } from '../../../protocol/shapes.ts';
import {
  channelOf,
  type IncomingEvent,
  type KindHandler,
  type KindHandlers,
  pubkeyOf,
  pubkeysOf,
  readChoiceTag,
} from '../../core/handler.ts';
import { addToChannel, defaultRole, removeFromChannel } from './changes.ts';

/** If the event gives no role, an existing member keeps their current one. */
function parseInvitees({ tx, event }: IncomingEvent, channel: string): Invitee[] {
  const sharedRole = readChoiceTag(event, 'role', channelRoleSchema.options);
  return pubkeysOf(tx.directory, event, 1, 100).map((pubkey) => {
    const ownRole =
      event.tags.find(([name, key = '']) => name === 'p' && tx.directory.accountOf(key) === pubkey)?.[2] || undefined;
    const role = channelRoleSchema.optional().safeParse(ownRole);
    if (!role.success) throw new Refusal('invalid', `a role must be one of ${channelRoleSchema.options.join(', ')}`);
    return {
      pubkey,
      role: role.data ?? sharedRole ?? tx.directory.channel(channel)?.members[pubkey] ?? defaultRole(tx, pubkey),
    };
  });
}

/** Checks each invitee with the gate, as if the allowed invitees before it had already been added. */
function checkInvitees(
  { tx, actor }: IncomingEvent,
  channel: Channel,
  invitees: Invitee[],
): Array<Invitee & { refusal: PolicyResult }> {
  let { members } = channel;
  return invitees.map((invitee) => {
    const directory = tx.directory.withChannel({ ...channel, members });
    const refusal = gate(directory, actor, { type: 'addMember', channel: channel.id, invitee });
    if (!refusal) members = { ...members, [invitee.pubkey]: invitee.role };
    return { ...invitee, refusal };
  });
}

const handleAdd: KindHandler = (incoming) => {
  const { tx, event, actor, saveEvent } = incoming;
  const channel = channelOf(event);
  const invitees = parseInvitees(incoming, channel);
  const acts = invitees.map((invitee): Act => ({ type: 'addMember', channel, invitee }));
  return {
    // The event is accepted if at least one invitee may be added.
    act: acts.find((act) => !gate(tx.directory, actor, act)) ?? (acts[0] as Act),
    apply() {
      saveEvent({ channel });
      const before = tx.channel(channel);
      const checked = checkInvitees(incoming, before, invitees);
      const allowed = checked.filter(({ refusal }) => !refusal);
      addToChannel(tx, channel, allowed, actor);
      if (invitees.length === 1) return undefined;

      const keysWhere = (matches: (oldRole: ChannelRole | undefined, role: ChannelRole) => boolean): string[] =>
        allowed.filter(({ pubkey, role }) => matches(before.members[pubkey], role)).map(({ pubkey }) => pubkey);
      const summary = {
        added: keysWhere((oldRole) => oldRole === undefined),
        updated: keysWhere((oldRole, role) => oldRole !== undefined && oldRole !== role),
        already_member: keysWhere((oldRole, role) => oldRole === role),
        rejected: checked.flatMap(({ pubkey, refusal }) => (refusal ? [{ pubkey, reason: refusal.wire }] : [])),
      };
      return { reply: `members: ${JSON.stringify(summary)}` };
    },
  };
};

const removalHandler =
  (targetOf: (incoming: IncomingEvent) => string): KindHandler =>
  (incoming) => {
    const channel = channelOf(incoming.event);
    const target = targetOf(incoming);
    return {
      act: { type: 'removeMember', channel, target },
      apply() {
        incoming.saveEvent({ channel });
        removeFromChannel(incoming.tx, channel, target, incoming.actor);
        return undefined;
      },
    };
  };

const handleJoin: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const channel = channelOf(event);
  return {
    act: { type: 'join', channel },
    apply() {
      const { members, joinRole } = tx.channel(channel);
      saveEvent({ channel });
      const role = joinRole === 'guest' ? joinRole : defaultRole(tx, actor);
      if (actor in members) return { reply: 'duplicate: already a member' };
      addToChannel(tx, channel, [{ pubkey: actor, role }], actor);
      return undefined;
    },
  };
};

export const channelMemberKinds: KindHandlers = {
  [Kind.addToChannel]: handleAdd,
  [Kind.removeFromChannel]: removalHandler(({ tx, event }) => pubkeyOf(tx.directory, event)),
  [Kind.leaveChannel]: removalHandler(({ actor }) => actor),
  [Kind.joinChannel]: handleJoin,
};
