import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { useAction } from './use-action.ts';

export interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  variant?: 'plain' | 'primary' | 'quiet' | 'danger';
  small?: boolean;
  icon?: LucideIcon;
  busy?: boolean;
  /**
   * If this returns a promise, the button is busy while it is pending, and a toast shows the error if it is rejected.
   */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'plain', small, icon: Icon, busy, onClick, className = '', children, ...rest } = props;
  const click = useAction((event: MouseEvent<HTMLButtonElement>) => onClick?.(event));
  const isBusy = busy || click.busy;
  return (
    <button
      type="button"
      className={`button ${variant} ${small ? 'small' : ''} ${className}`}
      // Not `disabled`, which would drop the focus.
      aria-disabled={isBusy || undefined}
      onClick={isBusy ? (event) => event.preventDefault() : click.run}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  className = '',
  ...rest
}: ButtonProps & { label: string; icon: LucideIcon }): ReactNode {
  return <Button variant="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest} />;
}
