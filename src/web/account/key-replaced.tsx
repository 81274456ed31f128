import { type ReactNode, useEffect } from 'react';
import { republishProfile } from '../../client/keys.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { formatDate } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { showRecoveryCodeDialog } from './offer.tsx';
import { RemainingAccessList } from './remaining-access.tsx';
import { ShortKey } from './short-key.tsx';
import { type Recovery, useRecovery } from './use-recovery.ts';

/** Whoever had the old key could have made a code, so this gives the date. */
const describeCode = ({ newest, isSaved }: Recovery): string =>
  newest && isSaved
    ? `Your recovery code still works. It was made on ${formatDate(newest.createdAt)}. If that was not you, ask for a reset link, which ends it.`
    : 'You have no recovery code, so make one now.';

interface Props {
  how: 'rotate' | 'recover' | 'reset';
  onClose: () => void;
}

/** Says what is left to do after this browser has replaced the account's key. */
export default function KeyReplacedDialog({ how, onClose }: Props): ReactNode {
  const { key } = useSession();
  const recovery = useRecovery();
  const needsCode = recovery?.isSaved === false;
  // This dialog returns until it is closed, so a reload cannot skip this. Only other Nostr clients need it.
  useEffect(() => void republishProfile(location.origin, key).catch(console.warn), [key]);
  function makeCode(): void {
    onClose();
    showRecoveryCodeDialog();
  }
  return (
    <Dialog title={how === 'rotate' ? 'You are signed out everywhere else' : 'You are back in'} onClose={onClose}>
      <p>
        Your new key is <ShortKey pubkey={key.pubkey} />, and only this browser has it. To sign in on another device,
        make a sign-in link in Settings. In a terminal, use it with <code>wilco login LINK</code>.
      </p>
      <RemainingAccessList onLeave={onClose} />
      {recovery && <p>{describeCode(recovery)}</p>}
      <div className="dialog-actions">
        <Button onClick={onClose} data-autofocus>
          Done
        </Button>
        {needsCode && (
          <Button variant="primary" onClick={makeCode}>
            Make a recovery code
          </Button>
        )}
      </div>
    </Dialog>
  );
}
