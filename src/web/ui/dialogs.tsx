// Dialogs that outlive what opened them, such as a menu, or a row that scrolls away.
import { type ComponentProps, type ReactNode, useEffect } from 'react';
import { Confirm } from './dialog.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { Store, useStore } from './store.ts';

const current = new Store<ReactNode>(null);

/** The dialog may be lazy. It closes itself with `closeDialog`. */
export const showDialog = (dialog: ReactNode): void => current.set(dialog);

export const closeDialog = (): void => current.set(null);

/** For a dialog that closes after slow work. By then the user may have closed it and opened another, which must stay. */
export function useCloseOwnDialog(): () => void {
  const own = useStore(current);
  return () => void (current.get() === own && closeDialog());
}

type Question = Omit<ComponentProps<typeof Confirm>, 'onClose'>;

const Confirmation = (question: Question): ReactNode => <Confirm {...question} onClose={useCloseOwnDialog()} />;

/** Asks for confirmation before an action that cannot be undone. `consequence` says what will happen. */
export const showConfirmation = (question: Omit<Question, 'children'>, consequence: string): void =>
  showDialog(<Confirmation {...question}>{consequence}</Confirmation>);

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
  // Back leaves the page that the dialog is about.
  useEffect(() => {
    addEventListener('popstate', closeDialog);
    return () => removeEventListener('popstate', closeDialog);
  }, []);
  return dialog && <LazyOverlay onClose={closeDialog}>{dialog}</LazyOverlay>;
}
