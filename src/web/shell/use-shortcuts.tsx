import { useEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { paths } from '../paths.ts';
import { showDialog } from '../ui/dialogs.tsx';
import { runShortcut } from '../ui/keys.ts';
import { showHelp } from './commands.tsx';
import { Switcher } from './switcher.tsx';

/** Follows the sidebar's order, and wraps around at either end. */
function stepThroughChannels(by: 1 | -1, selector = 'a'): void {
  const links = [...document.querySelectorAll<HTMLElement>('.sidebar section li a')];
  if (by < 0) links.reverse();
  const next = links.findIndex((link) => link.ariaCurrent) + 1;
  [...links.slice(next), ...links.slice(0, next)].find((link) => link.matches(selector))?.click();
}

const shortcuts = {
  'mod+k': () => showDialog(<Switcher />),
  'mod+/': showHelp,
  '?': showHelp,
  '/': () => navigate(paths.search()),
  'alt+ArrowUp': () => stepThroughChannels(-1),
  'alt+ArrowDown': () => stepThroughChannels(1),
  g: () => navigate(paths.tasks()),
  n: () => stepThroughChannels(1, '.unread'),
  c: () => [...document.querySelectorAll<HTMLElement>('.composer textarea')].at(-1)?.focus(),
};

/** The shortcuts that work anywhere. help.tsx lists them. */
export function useShortcuts(): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => runShortcut(event, shortcuts);
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
