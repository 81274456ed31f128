import type { ReactNode } from 'react';
import { shortId } from '../../protocol/explain.ts';
import type { InviteView } from '../../protocol/operations/invites.ts';
import { describeJoined } from '../../protocol/team-text.ts';
import { MINUTE } from '../../protocol/time.ts';
import { Button } from '../ui/button.tsx';
import { showConfirmation } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { plural } from '../ui/text.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { Section } from './section.tsx';

function InviteLine({ invite }: { invite: InviteView }): ReactNode {
  const { wilco } = useSession();
  const { id, by, uses, expiresAt } = invite;
  const confirmRevoking = (): void =>
    showConfirmation(
      { title: `Revoke ${shortId(id)}?`, verb: 'Revoke', onConfirm: () => wilco.call('invites.revoke', { id }) },
      'The link will stop working at once. People who have joined by it will stay.',
    );
  return (
    <li>
      <div className="grow">
        <div>
          <code>{shortId(id)}</code> made by {by}
        </div>
        <div className="muted small-text">
          {uses === null ? 'No limit on uses' : `${plural(uses, 'use')} left`} · Expires {formatDateTime(expiresAt)} ·
          Joined: {describeJoined(invite)}
        </div>
      </div>
      <Button small aria-label={`Revoke ${shortId(id)}`} onClick={confirmRevoking}>
        Revoke
      </Button>
    </li>
  );
}

export function Invites(): ReactNode {
  // Poll too, because no event announces that an invite has expired.
  const query = useOperation('invites.list', {}, { refreshOn: ['invites'], every: MINUTE });
  return (
    <Section title="Invites" about="The invite links that still work. A link is shown only when it is made.">
      <Loaded query={query} empty={<p className="muted small-text">There are no open invites.</p>}>
        {(invites) => (
          <ul className="list">
            {invites.map((invite) => (
              <InviteLine key={invite.id} invite={invite} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
