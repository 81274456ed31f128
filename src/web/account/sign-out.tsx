import type { ReactNode } from 'react';
import { signOut } from '../session/stored-key.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, showConfirmation, showDialog } from '../ui/dialogs.tsx';
import type { Workspace } from '../workspace/workspace.tsx';
import { showRecoveryCodeDialog } from './offer.tsx';
import { type Recovery, recoveryOf } from './use-recovery.ts';

function describeRisk(recovery: Recovery | null): string {
  if (!recovery) return 'The relay did not say whether you have a recovery code.';
  return recovery.newest ? 'You did not save your recovery code.' : 'You have no recovery code.';
}

function LastWayInWarning({ me, recovery }: { me: Workspace['me']; recovery: Recovery | null }): ReactNode {
  return (
    <Dialog title="This may be your last way in" onClose={closeDialog}>
      <p>
        {describeRisk(recovery)} Signing out removes your key and your drafts from this browser. Unless another device
        has the key, you will need a reset link from {me.role === 'owner' ? "the relay's machine" : 'an admin'} to be{' '}
        {me.name} again.
      </p>
      <div className="dialog-actions">
        <Button onClick={signOut}>Sign out anyway</Button>
        <Button variant="primary" onClick={showRecoveryCodeDialog} data-autofocus>
          Make a recovery code
        </Button>
      </div>
    </Dialog>
  );
}

/** Nobody knows which other devices have the key, so this warns whenever there may be no recovery code. */
export async function confirmSignOut({ wilco, me }: Workspace): Promise<void> {
  const recovery = await wilco.call('keys.get', {}).then(
    (account) => recoveryOf(account, wilco.now()),
    // Signing out must work while the relay is down.
    () => null,
  );
  if (!recovery?.isSaved) return showDialog(<LastWayInWarning me={me} recovery={recovery} />);
  showConfirmation(
    { title: 'Sign out?', verb: 'Sign out', onConfirm: signOut },
    'Your key and your drafts will be removed from this browser. To sign in again you will need a sign-in link from another device, or your recovery code.',
  );
}
