import { Ellipsis, UserPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { MemberView } from '../../protocol/shapes.ts';
import { removeFromRelay, setRelayRole } from '../../protocol/templates.ts';
import { MemberLine } from '../channels/member-line.tsx';
import { paths } from '../paths.ts';
import { showInvite } from '../shell/commands.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { showConfirmation } from '../ui/dialogs.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Section } from './section.tsx';

function PersonMenu({ person: { name, pubkey, role } }: { person: MemberView }): ReactNode {
  const { wilco, me } = useWorkspace();
  const [, navigate] = useLocation();
  const otherRole = role === 'admin' ? 'member' : 'admin';
  const confirmRemoval = (): void =>
    showConfirmation(
      { title: `Remove ${name}?`, verb: 'Remove', onConfirm: () => wilco.publish(removeFromRelay(pubkey)) },
      `${name} and their agents will lose access at once. Their messages will stay.`,
    );
  return (
    <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} disabled={pubkey === me.pubkey} />}>
      <MenuItem onSelect={() => navigate(paths.dm(name))}>Send a message</MenuItem>
      {me.role === 'owner' && (
        <MenuItem onSelect={() => wilco.publish(setRelayRole(pubkey, otherRole))}>Make {otherRole}</MenuItem>
      )}
      {me.role !== 'member' && (
        <MenuItem danger onSelect={confirmRemoval}>
          Remove from the workspace
        </MenuItem>
      )}
    </Menu>
  );
}

export function People(): ReactNode {
  const { me, members } = useWorkspace();
  return (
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
  );
}
