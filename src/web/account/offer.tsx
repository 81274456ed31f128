import './account.css';
import { lazy, type ReactNode, useState } from 'react';
import { DAY, HOUR } from '../../protocol/time.ts';
import { Button } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { setStoredItem, useStoredItem } from '../ui/stored-item.ts';
import { useSession } from '../workspace/session.ts';
import { useClock } from '../workspace/use-clock.ts';
import { useRecovery } from './use-recovery.ts';

const RecoveryCodeDialog = lazy(() => import('./recovery-code-dialog.tsx'));

const PUT_OFF_MS = 3 * DAY;

export const showRecoveryCodeDialog = (): void => showDialog(<RecoveryCodeDialog />);

/** A card for the sidebar, shown until the user has saved a recovery code. */
export function RecoveryOffer(): ReactNode {
  // The item is named for the key, so that the offer is back at once after a reset.
  const item = `wilco.offerCodeAt.${useSession().key.pubkey}`;
  const { now } = useClock(HOUR);
  const isPutOff = Number(useStoredItem(item)) > now;
  // Only a reset takes a code away, and that ends this session. So a tab stops asking once there is one.
  const [wasSaved, setWasSaved] = useState(false);
  const recovery = useRecovery(!isPutOff && !wasSaved);
  if (recovery && recovery.isSaved !== wasSaved) setWasSaved(recovery.isSaved);

  if (!recovery || recovery.isSaved || isPutOff) return null;
  return (
    <div className="recovery-offer stack tight small-text">
      <p>
        <b>{recovery.newest ? 'Your recovery code was not saved.' : 'You have no recovery code.'}</b>{' '}
        <span className="muted">A code gets you back in if your key is lost or stolen.</span>
      </p>
      <div className="row">
        <Button small onClick={showRecoveryCodeDialog}>
          Make a code
        </Button>
        <Button small variant="quiet" onClick={() => setStoredItem(item, `${now + PUT_OFF_MS}`)}>
          Remind me later
        </Button>
      </div>
    </div>
  );
}
