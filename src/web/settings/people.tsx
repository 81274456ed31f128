import { Ellipsis, UserPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { MemberView } from '../../protocol/shapes.ts';
import { describeHandover } from '../../protocol/team-text.ts';
import { setRelayRole } from '../../protocol/templates.ts';
import { showResetDialog } from '../account/reset-dialog.tsx';
import { MemberLine } from '../channels/member-line.tsx';
import { paths } from '../paths.ts';
import { showInvite } from '../shell/commands.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { showConfirmation } from '../ui/dialogs.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Invites } from './invites.tsx';
import { showRemovePerson } from './remove-person.tsx';
import { Section } from './section.tsx';

function PersonMenu({ person }: { person: MemberView }): ReactNode {
  const { name, pubkey, role } = person;
  const { wilco, me } = useWorkspace();
  const [, navigate] = useLocation();
  const otherRole = role === 'admin' ? 'member' : 'admin';
  const outranks = me.role === 'owner' || (me.role === 'admin' && role === 'member');
  const confirmHandover = (): void =>
    showConfirmation(
      {
        title: `Hand the workspace over to ${name}?`,
        verb: 'Hand over',
        onConfirm: () => wilco.publish(setRelayRole(pubkey, 'owner')),
      },
      describeHandover(name),
    );
  return (
    <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} disabled={pubkey === me.pubkey} />}>
      <MenuItem onSelect={() => navigate(paths.dm(name))}>Send a message</MenuItem>
      {me.role === 'owner' && (
        <MenuItem onSelect={() => wilco.publish(setRelayRole(pubkey, otherRole))}>Make {otherRole}</MenuItem>
      )}
      {me.role === 'owner' && <MenuItem onSelect={confirmHandover}>Hand the workspace over</MenuItem>}
      {outranks && <MenuItem onSelect={() => showResetDialog(wilco, person)}>Reset key…</MenuItem>}
      {outranks && (
        <MenuItem danger onSelect={() => showRemovePerson(wilco, person)}>
          Remove from the workspace
        </MenuItem>
      )}
    </Menu>
  );
}

export function People(): ReactNode {
  const { me, members } = useWorkspace();
  return (
    <>
      <Section
        title="People"
        about="The owner and admins can invite people."
        action={
          me.role !== 'member' && (
            <Button icon={UserPlus} onClick={showInvite}>
              Invite
            </Button>
          )
        }
      >
        <ul className="list">
          {members
            .filter(({ type }) => type === 'person')
            .map((person) => (
              <MemberLine key={person.pubkey} member={person}>
                <PersonMenu person={person} />
              </MemberLine>
            ))}
        </ul>
      </Section>
      {me.role !== 'member' && <Invites />}
    </>
  );
}
