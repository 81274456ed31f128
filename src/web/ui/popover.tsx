import { type ComponentProps, type ReactNode, useLayoutEffect, useRef } from 'react';

const GAP = 4;
const MARGIN = 8;

interface PopoverProps extends ComponentProps<'div'> {
  anchor: HTMLElement;
  align?: 'start' | 'end';
  onClose: () => void;
}

/** Opens below its anchor, or above it if there is no room. The browser closes it on Esc or a click elsewhere. */
export function Popover({ anchor, align = 'end', onClose, className = '', ...rest }: PopoverProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const popover = element.current as HTMLDivElement;
    popover.showPopover();
    const { left, right, top, bottom } = anchor.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = popover;
    const x = Math.min(align === 'end' ? right - width : left, innerWidth - width - MARGIN);
    const y = bottom + GAP + height + MARGIN > innerHeight ? top - GAP - height : bottom + GAP;
    popover.style.inset = `${Math.max(MARGIN, y)}px auto auto ${Math.max(MARGIN, x)}px`;
    popover.querySelector<HTMLElement>('input, button:enabled')?.focus();
    return () => {
      if (popover.contains(document.activeElement)) anchor.focus({ preventScroll: true });
    };
  }, [anchor, align]);

  return (
    <div
      ref={element}
      popover="auto"
      className={`popover ${className}`}
      onToggle={({ newState }) => newState === 'closed' && onClose()}
      {...rest}
    />
  );
}
