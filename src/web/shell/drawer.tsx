import { type ReactNode, useSyncExternalStore } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { isDrawerOpen } from '../ui/page.tsx';
import { useStore } from '../ui/store.ts';

const phone = matchMedia('(width < 760px)');

function onWidth(listener: () => void): () => void {
  phone.addEventListener('change', listener);
  return () => phone.removeEventListener('change', listener);
}

const close = (): void => isDrawerOpen.set(false);

/** Beside the page where there is room, and at phone width a dialog that slides over it. */
export function Drawer({ children }: { children: ReactNode }): ReactNode {
  const isPhone = useSyncExternalStore(onWidth, () => phone.matches);
  const isOpen = useStore(isDrawerOpen);
  if (!isPhone) return children;
  return (
    isOpen && (
      <Dialog bare title="Sidebar" onClose={close}>
        {/* biome-ignore lint/a11y: it only hears the clicks of the links inside, which Enter makes too */}
        <div className="drawer" onClick={({ target }) => (target as Element).closest('a') && close()}>
          {children}
        </div>
      </Dialog>
    )
  );
}
