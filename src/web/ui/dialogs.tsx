// Dialogs that outlive what opened them, such as a menu, or a row that scrolls away.
import type { ReactNode } from 'react';
import { Boundary } from './boundary.tsx';
import { Store, useStore } from './store.ts';

const current = new Store<ReactNode>(null);

/** The dialog may be lazy. It closes itself with `closeDialog`. */
export const showDialog = (dialog: ReactNode): void => current.set(dialog);

export const closeDialog = (): void => current.set(null);

export function Dialogs(): ReactNode {
  const dialog = useStore(current);
  return dialog && <Boundary fallback={null}>{dialog}</Boundary>;
}
