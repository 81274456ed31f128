import { useEffect } from 'react';
import { runShortcut } from '../ui/keys.ts';

/** Shortcuts that work anywhere on the page while the component is mounted. shell/help.tsx lists them. */
export function useShortcuts(shortcuts: Parameters<typeof runShortcut>[1]): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => runShortcut(event, shortcuts);
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
