import { type ComponentProps, type ReactNode, useId } from 'react';
import { Button } from './button.tsx';
import { InlineError } from './states.tsx';
import { useAction } from './use-action.ts';

interface Labelled {
  label: string;
  hint?: ReactNode;
  error?: string | null;
}

interface Control {
  id: string;
  className: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

/** A label and a hint around any control, which takes the props that it is given. */
export function Field({
  label,
  hint,
  error,
  children,
}: Labelled & { children: (control: Control) => ReactNode }): ReactNode {
  const id = useId();
  const note = error || hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        className: 'input',
        'aria-describedby': note ? `${id}-note` : undefined,
        'aria-invalid': !!error,
      })}
      {note && (
        <p id={`${id}-note`} className={error ? 'field-error' : 'muted'}>
          {note}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, error, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return <Field {...{ label, hint, error }}>{(control) => <input autoComplete="off" {...control} {...input} />}</Field>;
}

export function SelectField({ label, hint, error, ...select }: Labelled & ComponentProps<'select'>): ReactNode {
  return <Field {...{ label, hint, error }}>{(control) => <select {...control} {...select} />}</Field>;
}

interface FormProps {
  /** If it fails, the reason is shown in the form, and nothing that was typed is lost. */
  onSubmit: () => unknown;
  /** The words on the button. */
  submit: string;
  danger?: boolean;
  /** One field, with the button beside it. */
  inline?: boolean;
  /** Other buttons. */
  beside?: ReactNode;
  children: ReactNode;
}

export function Form({ onSubmit, submit, danger, inline, beside, children }: FormProps): ReactNode {
  const { run, busy, error } = useAction(onSubmit, { inline: true });
  return (
    <form
      className={inline ? 'inline' : 'stack'}
      onSubmit={(event) => {
        event.preventDefault();
        void run();
      }}
    >
      {children}
      <InlineError error={error} />
      <div className="dialog-actions">
        {beside}
        <Button type="submit" variant={danger ? 'danger' : inline ? 'plain' : 'primary'} busy={busy} data-autofocus>
          {submit}
        </Button>
      </div>
    </form>
  );
}
