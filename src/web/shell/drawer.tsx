import { type ReactNode, useSyncExternalStore } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { isDrawerOpen } from '../ui/page.tsx';
import { useStore } from '../ui/store.ts';

const phone = matchMedia('(width < 760px)');

function subscribeToWidth(listener: () => void): () => void {
  phone.addEventListener('change', listener);
  return () => phone.removeEventListener('change', listener);
}

const close = (): void => isDrawerOpen.set(false);

/** Shows the sidebar beside the page where there is room, and at phone width in a dialog that slides over it. */
export function Drawer({ children }: { children: ReactNode }): ReactNode {
  const isPhone = useSyncExternalStore(subscribeToWidth, () => phone.matches);
  const isOpen = useStore(isDrawerOpen);
  if (!isPhone) return children;
  return (
    isOpen && (
      <Dialog bare title="Sidebar" onClose={close}>
        {/* biome-ignore lint/a11y: this only handles clicks on the links inside, which Enter also triggers */}
        <div className="drawer" onClick={({ target }) => (target as Element).closest('a') && close()}>
          {children}
        </div>
      </Dialog>
    )
  );
}
