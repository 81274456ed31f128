// The commands that set a member's role, and archive or unarchive a member.
import type { Command } from 'commander';
import * as templates from '../../protocol/templates.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';

async function setRole(handle: string, role: string): Promise<void> {
  if (role !== 'admin' && role !== 'member')
    throw userError(`"${role}" is not a role that you can assign. Write admin or member.`);
  const wilco = connect();
  const member = await wilco.call('members.get', { name: handle });
  if (member.type === 'agent') throw userError(`${member.name} is an agent, and only people have roles.`);
  await wilco.publish(templates.setRelayRole(member.pubkey, role));
  show({ ...member, role }, ({ name }) => `${name} is now ${role === 'admin' ? 'an' : 'a'} ${role}.`);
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
  define(members, 'role <handle> <role>', 'make a person an admin or a member', 'members role bo admin').action(
    setRole,
  );
  define(members, 'archive <handle>', 'mark a person or an agent as retired', 'members archive bo').action((handle) =>
    setArchived(handle, true),
  );
  define(members, 'unarchive <handle>', 'stop marking a person or an agent as retired', 'members unarchive bo').action(
    (handle) => setArchived(handle, false),
  );
}
