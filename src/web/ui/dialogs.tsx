// Dialogs that outlive what opened them, such as a menu, or a row that scrolls away.
import type { ComponentProps, ReactNode } from 'react';
import { Confirm } from './dialog.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { Store, useStore } from './store.ts';

const current = new Store<ReactNode>(null);

/** The dialog may be lazy. It closes itself with `closeDialog`. */
export const showDialog = (dialog: ReactNode): void => current.set(dialog);

export const closeDialog = (): void => current.set(null);

/** Asks for confirmation before an action that cannot be undone. `consequence` says what will happen. */
export const showConfirmation = (
  question: Omit<ComponentProps<typeof Confirm>, 'onClose' | 'children'>,
  consequence: string,
): void =>
  showDialog(
    <Confirm {...question} onClose={closeDialog}>
      {consequence}
    </Confirm>,
  );

/** Wraps a lazy dialog or popover, so that a failure to load it leaves the app behind it intact. */
export function LazyOverlay({ onClose, children }: { onClose: () => void; children: ReactNode }): ReactNode {
  const errorFallback = (
    <Confirm title="This could not be opened" verb="Reload" onConfirm={() => location.reload()} onClose={onClose}>
      The relay may be down, or it may have been upgraded since this page was loaded. Reloading keeps your drafts.
    </Confirm>
  );
  return (
    <ErrorBoundary fallback={null} errorFallback={errorFallback}>
      {children}
    </ErrorBoundary>
  );
}

export function Dialogs(): ReactNode {
  const dialog = useStore(current);
  return dialog && <LazyOverlay onClose={closeDialog}>{dialog}</LazyOverlay>;
}
