// The Account section of Settings.
import { type ReactNode, useState } from 'react';
import { Section } from '../settings/section.tsx';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, showDialog } from '../ui/dialogs.tsx';
import { formatDate } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { showRecoveryCodeDialog } from './offer.tsx';
import { RemainingAccessList } from './remaining-access.tsx';
import { RotateDialog } from './rotate.tsx';
import { ShortKey } from './short-key.tsx';
import { type Recovery, useRecovery } from './use-recovery.ts';

function describeNewest({ newest, isSaved }: Recovery): string {
  if (!newest) return 'You have none. A code gets you back in if your key is lost or stolen.';
  const made = `Made on ${formatDate(newest.createdAt)}`;
  return isSaved ? `${made}.` : `${made}, but you did not save it. Make a new one.`;
}

function RecoveryCodeRow(): ReactNode {
  const recovery = useRecovery();
  return (
    <li>
      <div>
        Recovery code
        <p className="muted small-text">{recovery ? describeNewest(recovery) : 'Loading…'}</p>
        {recovery?.earlier.map(({ pubkey, createdAt, expiresAt }) => (
          <p key={pubkey} className="muted small-text">
            An earlier code, made on {formatDate(createdAt)}, still works
            {expiresAt !== null && ` until ${formatDate(expiresAt)}`}.
          </p>
        ))}
      </div>
      <Button variant={recovery?.isSaved === false ? 'primary' : 'plain'} onClick={showRecoveryCodeDialog}>
        {recovery?.newest ? 'Make a new code' : 'Make a recovery code'}
      </Button>
    </li>
  );
}

function KeyRow(): ReactNode {
  const { key } = useSession();
  const [isShown, setShown] = useState(false);
  return (
    <li>
      <div>
        Your key <ShortKey pubkey={key.pubkey} />
        <p className="muted small-text">
          Its public half begins like this. Compare it when a host asks you to confirm your key.
        </p>
      </div>
      <Button onClick={() => setShown(!isShown)}>{isShown ? 'Hide the key' : 'Export the key'}</Button>
      {isShown && (
        <CopyField
          label="Secret key"
          hint="Anyone who has this can act as you, until you replace your key."
          text={key.exportNsec()}
        />
      )}
    </li>
  );
}

const showRemainingAccess = (): void =>
  showDialog(
    <Dialog title="Access in your name" onClose={closeDialog}>
      <RemainingAccessList onLeave={closeDialog} />
    </Dialog>,
  );

export function Account(): ReactNode {
  return (
    <Section
      title="Account"
      about="A key signs you in, and the relay never sees it. You keep your account if it changes."
    >
      <ul className="list account-rows">
        <RecoveryCodeRow />
        <KeyRow />
        <li>
          <div>
            Lost a device?
            <p className="muted small-text">
              Replace your key, and check{' '}
              <button type="button" className="link" onClick={showRemainingAccess}>
                what else has access
              </button>
              .
            </p>
          </div>
          <Button onClick={() => showDialog(<RotateDialog />)}>Sign out everywhere else</Button>
        </li>
      </ul>
    </Section>
  );
}
