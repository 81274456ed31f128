import type { LucideIcon } from 'lucide-react';
import {
  type ComponentProps,
  cloneElement,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useRef,
  useState,
} from 'react';
import { Popover } from './popover.tsx';
import { useAction } from './use-action.ts';

interface MenuProps {
  /** A button. */
  trigger: ReactElement<ComponentProps<'button'>>;
  align?: 'start' | 'end';
  children: ReactNode;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>('[role=menuitem]:enabled')];
  const current = items.indexOf(event.target as HTMLElement);
  const next = { ArrowDown: (current + 1) % items.length, ArrowUp: current - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next)?.focus();
}

export function Menu({ trigger, align, children }: MenuProps): ReactNode {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  // Pressing the trigger closes an open menu, like any press outside it. The click that follows must not reopen it.
  const wasOpen = useRef(false);
  const close = (): void => setAnchor(null);
  return (
    <>
      {cloneElement(trigger, {
        'aria-haspopup': 'menu',
        'aria-expanded': anchor !== null,
        onPointerDown: () => {
          wasOpen.current = anchor !== null;
        },
        onClick: ({ currentTarget, detail: clicks }) => setAnchor(clicks > 0 && wasOpen.current ? null : currentTarget),
      })}
      {anchor && (
        <Popover
          role="menu"
          className="menu"
          anchor={anchor}
          align={align}
          onClose={close}
          onClick={close}
          onKeyDown={(event) => (event.key === 'Tab' ? close() : moveFocus(event))}
        >
          {children}
        </Popover>
      )}
    </>
  );
}

interface MenuItemProps {
  /** If this returns a promise that is rejected, a toast shows the error. */
  onSelect: () => unknown;
  icon?: LucideIcon;
  /** The keyboard shortcut for the same action. */
  keys?: string;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function MenuItem({ onSelect, icon: Icon, keys, danger, disabled, children }: MenuItemProps): ReactNode {
  const { run } = useAction(onSelect);
  return (
    <button
      type="button"
      role="menuitem"
      className={`menu-item ${danger ? 'danger' : ''}`}
      disabled={disabled}
      onClick={() => run()}
    >
      {Icon && <Icon />}
      <span className="grow">{children}</span>
      {keys && <kbd aria-hidden>{keys}</kbd>}
    </button>
  );
}
