import { Content, Item, Portal, Root, Trigger } from '@radix-ui/react-dropdown-menu';
import type { LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';
import { useAction } from './use-action.ts';

interface MenuProps {
  /** A button. */
  trigger: ReactElement;
  align?: 'start' | 'end';
  onOpenChange?: (isOpen: boolean) => void;
  children: ReactNode;
}

export function Menu({ trigger, align = 'end', onOpenChange, children }: MenuProps): ReactNode {
  // A modal one would add a <style>, which the Content-Security-Policy forbids.
  return (
    <Root modal={false} onOpenChange={onOpenChange}>
      <Trigger asChild>{trigger}</Trigger>
      <Portal>
        <Content className="menu" align={align} sideOffset={4} collisionPadding={8}>
          {children}
        </Content>
      </Portal>
    </Root>
  );
}

interface MenuItemProps {
  /** If a promise that this returns is rejected, a toast says why. */
  onSelect: () => unknown;
  icon?: LucideIcon;
  /** The shortcut that does the same. */
  keys?: string;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function MenuItem({ onSelect, icon: Icon, keys, danger, disabled, children }: MenuItemProps): ReactNode {
  const { run } = useAction(onSelect);
  return (
    // Later, once the menu has given the focus back, so that what this opens can take it and return it.
    <Item
      className={`menu-item ${danger ? 'danger' : ''}`}
      disabled={disabled}
      onSelect={() => setTimeout(() => setTimeout(run))}
    >
      {Icon && <Icon />}
      <span className="grow">{children}</span>
      {keys && <kbd aria-hidden>{keys}</kbd>}
    </Item>
  );
}
