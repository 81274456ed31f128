// Who is in a channel (NIP-29).
import type { Invitee } from '../../policy/act.ts';
import { gate } from '../../policy/gate.ts';
import { Refusal } from '../../protocol/errors.ts';
import { Kind } from '../../protocol/kinds.ts';
import { channelRoleSchema } from '../../protocol/shapes.ts';
import { addMembers, defaultRole, removeMember } from '../channel-book.ts';
import { channelOf, choiceOf, type Handler, type Handlers, peopleOf, personOf, type Write } from './handler.ts';

/** Without a role, a member keeps theirs. */
function inviteesOf({ desk, event }: Write, channel: string): Invitee[] {
  const common = choiceOf(event, 'role', channelRoleSchema.options);
  return peopleOf(event, 1, 100).map((pubkey) => {
    const own = event.tags.find(([name, value]) => name === 'p' && value === pubkey)?.[2] || undefined;
    const role = channelRoleSchema.optional().safeParse(own);
    if (!role.success) throw new Refusal('invalid', `a role must be one of ${channelRoleSchema.options.join(', ')}`);
    return {
      pubkey,
      role: role.data ?? common ?? desk.directory.channel(channel)?.members[pubkey] ?? defaultRole(desk, pubkey),
    };
  });
}

const add: Handler = (write) => {
  const { desk, event, actor, store } = write;
  const channel = channelOf(event);
  const invitees = inviteesOf(write, channel);
  const refusalOf = (invitee: Invitee): Refusal | null =>
    gate(desk.directory, actor, { type: 'addMember', channel, invitee });
  return {
    // The event passes if any one of its targets does. Each is judged again in its turn, after those before it.
    act: {
      type: 'addMember',
      channel,
      invitee: invitees.find((invitee) => !refusalOf(invitee)) ?? (invitees[0] as Invitee),
    },
    apply() {
      store({ channel });
      const before = desk.channel(channel);
      const tally = {
        added: [] as string[],
        updated: [] as string[],
        already_member: [] as string[],
        rejected: [] as object[],
      };
      const passed = invitees.filter((invitee) => {
        const { pubkey, role } = invitee;
        const refusal = refusalOf(invitee);
        if (refusal) tally.rejected.push({ pubkey, reason: refusal.wire });
        else
          tally[
            before.members[pubkey] === role ? 'already_member' : pubkey in before.members ? 'updated' : 'added'
          ].push(pubkey);
        if (!refusal) desk.putChannel({ ...before, members: { ...desk.channel(channel).members, [pubkey]: role } });
        return !refusal;
      });
      desk.putChannel(before);
      addMembers(desk, channel, passed, actor);
      return invitees.length > 1 ? { reply: `members: ${JSON.stringify(tally)}` } : undefined;
    },
  };
};

const remove =
  (targetOf: (write: Write) => string): Handler =>
  (write) => {
    const channel = channelOf(write.event);
    const target = targetOf(write);
    return {
      act: { type: 'removeMember', channel, target },
      apply() {
        write.store({ channel });
        removeMember(write.desk, channel, target, write.actor);
        return undefined;
      },
    };
  };

const join: Handler = ({ desk, event, actor, store }) => {
  const channel = channelOf(event);
  return {
    act: { type: 'join', channel },
    apply() {
      const { members, joinRole } = desk.channel(channel);
      store({ channel });
      const role = joinRole === 'guest' ? joinRole : defaultRole(desk, actor);
      if (!(actor in members)) addMembers(desk, channel, [{ pubkey: actor, role }], actor);
      return undefined;
    },
  };
};

export const channelMemberHandlers: Handlers = {
  [Kind.addToChannel]: add,
  [Kind.removeFromChannel]: remove(({ event }) => personOf(event)),
  [Kind.leaveChannel]: remove(({ actor }) => actor),
  [Kind.joinChannel]: join,
};
