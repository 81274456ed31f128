// Who is in a channel (NIP-29).
import type { Act, Invitee } from '../../../policy/act.ts';
import { gate } from '../../../policy/gate.ts';
import type { Verdict } from '../../../policy/verdicts.ts';
import type { Channel } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { type ChannelRole, channelRoleSchema } from '../../../protocol/shapes.ts';
import {
  channelOf,
  choiceOf,
  type IncomingEvent,
  type KindHandler,
  type KindHandlers,
  pubkeyOf,
  pubkeysOf,
} from '../../core/handler.ts';
import { addToChannel, defaultRole, removeFromChannel } from './changes.ts';

/** Without a role, a member keeps theirs. */
function inviteesOf({ tx, event }: IncomingEvent, channel: string): Invitee[] {
  const common = choiceOf(event, 'role', channelRoleSchema.options);
  return pubkeysOf(event, 1, 100).map((pubkey) => {
    const own = event.tags.find(([name, value]) => name === 'p' && value === pubkey)?.[2] || undefined;
    const role = channelRoleSchema.optional().safeParse(own);
    if (!role.success) throw new Refusal('invalid', `a role must be one of ${channelRoleSchema.options.join(', ')}`);
    return {
      pubkey,
      role: role.data ?? common ?? tx.directory.channel(channel)?.members[pubkey] ?? defaultRole(tx, pubkey),
    };
  });
}

/** Judges each invitee in turn, as if those before it were in already. */
function sortOut(
  { tx, actor }: IncomingEvent,
  channel: Channel,
  invitees: Invitee[],
): Array<Invitee & { refusal: Verdict }> {
  let { members } = channel;
  return invitees.map((invitee) => {
    const directory = tx.directory.withChannel({ ...channel, members });
    const refusal = gate(directory, actor, { type: 'addMember', channel: channel.id, invitee });
    if (!refusal) members = { ...members, [invitee.pubkey]: invitee.role };
    return { ...invitee, refusal };
  });
}

const add: KindHandler = (write) => {
  const { tx, event, actor, saveEvent } = write;
  const channel = channelOf(event);
  const invitees = inviteesOf(write, channel);
  const acts = invitees.map((invitee): Act => ({ type: 'addMember', channel, invitee }));
  return {
    // The event passes if any one of its targets does.
    act: acts.find((act) => !gate(tx.directory, actor, act)) ?? (acts[0] as Act),
    apply() {
      saveEvent({ channel });
      const before = tx.channel(channel);
      const judged = sortOut(write, before, invitees);
      const passed = judged.filter(({ refusal }) => !refusal);
      addToChannel(tx, channel, passed, actor);
      if (invitees.length === 1) return undefined;

      const keys = (fits: (was: ChannelRole | undefined, role: ChannelRole) => boolean): string[] =>
        passed.filter(({ pubkey, role }) => fits(before.members[pubkey], role)).map(({ pubkey }) => pubkey);
      const tally = {
        added: keys((was) => was === undefined),
        updated: keys((was, role) => was !== undefined && was !== role),
        already_member: keys((was, role) => was === role),
        rejected: judged.flatMap(({ pubkey, refusal }) => (refusal ? [{ pubkey, reason: refusal.wire }] : [])),
      };
      return { reply: `members: ${JSON.stringify(tally)}` };
    },
  };
};

const remove =
  (targetOf: (write: IncomingEvent) => string): KindHandler =>
  (write) => {
    const channel = channelOf(write.event);
    const target = targetOf(write);
    return {
      act: { type: 'removeMember', channel, target },
      apply() {
        write.saveEvent({ channel });
        removeFromChannel(write.tx, channel, target, write.actor);
        return undefined;
      },
    };
  };

const join: KindHandler = ({ tx, event, actor, saveEvent }) => {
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
  [Kind.addToChannel]: add,
  [Kind.removeFromChannel]: remove(({ event }) => pubkeyOf(event)),
  [Kind.leaveChannel]: remove(({ actor }) => actor),
  [Kind.joinChannel]: join,
};
