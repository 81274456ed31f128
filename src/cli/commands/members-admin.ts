// The commands that set a member's role, and archive or unarchive a member.
import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import type { MemberView } from '../../protocol/shapes.ts';
import { describeHandover } from '../../protocol/team-text.ts';
import * as templates from '../../protocol/templates.ts';
import { confirm, isInteractive } from '../confirm.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';

const ROLE_PHRASES = { owner: "the workspace's owner, and you are an admin", admin: 'an admin', member: 'a member' };

async function confirmHandover(wilco: Wilco, { name, pubkey }: MemberView): Promise<void> {
  const { me } = await wilco.call('me', {});
  // The relay will refuse, and say why.
  if (me.role !== 'owner' || me.pubkey === pubkey) return;
  if (!(await confirm(`${describeHandover(name)}\nHand the workspace over to ${name}?`)))
    throw userError('Nothing was changed.');
}

async function setRole(handle: string, role: string, { yes = false }): Promise<void> {
  if (role !== 'owner' && role !== 'admin' && role !== 'member')
    throw userError(`"${role}" is not a role that you can assign. Write owner, admin or member.`);
  const wilco = connect();
  const member = await wilco.call('members.get', { name: handle });
  if (member.type === 'agent') throw userError(`${member.name} is an agent, and only people have roles.`);
  if (role === 'owner' && !yes && isInteractive()) await confirmHandover(wilco, member);
  await wilco.publish(templates.setRelayRole(member.pubkey, role));
  show({ ...member, role }, ({ name }) => `${name} is now ${ROLE_PHRASES[role]}.`);
}

async function setArchived(handle: string, archived: boolean): Promise<void> {
  const wilco = connect();
  const member = await wilco.call('members.get', { name: handle });
  await wilco.publish(templates.setArchived(member.pubkey, archived));
  show({ ...member, archived }, ({ name }) =>
    archived ? `Archived ${name}, who keeps all access.` : `Unarchived ${name}.`,
  );
}

export function registerMemberAdmin(members: Command): void {
  define(
    members,
    'role <handle> <role>',
    'make a person an admin or a member, or hand the workspace over',
    'members role bo admin',
    'members role bo owner',
  )
    .option('--yes', 'with owner: do not ask for confirmation')
    .action(setRole);
  define(members, 'archive <handle>', 'mark a person or an agent as retired', 'members archive bo').action((handle) =>
    setArchived(handle, true),
  );
  define(members, 'unarchive <handle>', 'stop marking a person or an agent as retired', 'members unarchive bo').action(
    (handle) => setArchived(handle, false),
  );
}
