// The dialog that follows joining or a change of key. It is noted in the browser's storage, so that it outlasts a reload.
import { lazy, type ReactNode, useEffect } from 'react';
import type { KeyChange } from '../../protocol/key-history.ts';
import { LazyOverlay } from '../ui/dialogs.tsx';
import { setStoredItem, useStoredItem } from '../ui/stored-item.ts';
import { showRecoveryCodeDialog } from './offer.tsx';

const KeyReplacedDialog = lazy(() => import('./key-replaced.tsx'));

const ITEM = 'wilco.followUp';

export const scheduleFollowUp = (after: 'join' | KeyChange['type']): void => setStoredItem(ITEM, after);

const dismiss = (): void => setStoredItem(ITEM, null);

export function FollowUp(): ReactNode {
  const after = useStoredItem(ITEM);
  useEffect(() => {
    if (after !== 'join') return;
    dismiss();
    showRecoveryCodeDialog();
  }, [after]);
  if (after !== 'rotate' && after !== 'recover' && after !== 'reset') return null;
  return (
    <LazyOverlay onClose={dismiss}>
      <KeyReplacedDialog how={after} onClose={dismiss} />
    </LazyOverlay>
  );
}
