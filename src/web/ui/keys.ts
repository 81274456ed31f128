export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

/** With a finger, Enter is for new lines, and a focused field covers half of the screen. */
export const isTouch = matchMedia('(pointer: coarse)').matches;

type KeyEvent = Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'altKey' | 'target' | 'defaultPrevented'>;

/** A key as shortcuts are written, such as `mod+k` or `?`. Null where it is typed text, or belongs to a dialog. */
function shortcutOf({ key, ctrlKey, metaKey, altKey, target, defaultPrevented }: KeyEvent): string | null {
  const isIn = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
  if (defaultPrevented || isIn('dialog, [popover]')) return null;
  if (ctrlKey || metaKey) return `mod+${key.toLowerCase()}`;
  if (altKey) return `alt+${key}`;
  return key !== 'Escape' && isIn('input, textarea, select') ? null : key;
}

/** Runs the shortcut that a key press names, if there is one. */
export function runShortcut(
  event: KeyEvent & { preventDefault(): void },
  shortcuts: Record<string, (() => unknown) | undefined>,
): void {
  const run = shortcuts[shortcutOf(event) ?? ''];
  if (!run) return;
  event.preventDefault();
  run();
}
