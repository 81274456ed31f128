export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

/** On a touch screen, Enter inserts a new line, and focusing a field opens a keyboard over half of the screen. */
export const isTouch = matchMedia('(pointer: coarse)').matches;

type KeyEvent = Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'altKey' | 'target' | 'defaultPrevented'>;

/** The key in shortcut notation, such as `mod+k` or `?`. Null if it is typed text, or was pressed in a dialog. */
function toShortcutName({ key, ctrlKey, metaKey, altKey, target, defaultPrevented }: KeyEvent): string | null {
  const isIn = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
  // A dialog loses the focus when the button that had it goes away, and its keys must still not reach the page.
  if (defaultPrevented || isIn('dialog, [popover]') || document.querySelector('dialog:modal')) return null;
  if (ctrlKey || metaKey) return `mod+${key.toLowerCase()}`;
  if (altKey) return `alt+${key}`;
  return key !== 'Escape' && isIn('input, textarea, select') ? null : key;
}

/** Runs the shortcut for a key press, if there is one. */
export function runShortcut(
  event: KeyEvent & { preventDefault(): void },
  shortcuts: Record<string, (() => unknown) | undefined>,
): void {
  const name = toShortcutName(event);
  const run = name === null ? undefined : shortcuts[name];
  if (!run) return;
  event.preventDefault();
  run();
}
