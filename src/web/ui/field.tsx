import { type ComponentProps, type ReactNode, useId } from 'react';
import { Button } from './button.tsx';
import { InlineError } from './states.tsx';
import { useAction } from './use-action.ts';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string | null;
}

interface ControlProps {
  id: string;
  className: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

/** A label and a hint around any control. The control must apply the props that `children` receives. */
export function Field({
  label,
  hint,
  error,
  children,
}: FieldProps & { children: (control: ControlProps) => ReactNode }): ReactNode {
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

export function TextField({ label, hint, error, ...input }: FieldProps & ComponentProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <input autoComplete="off" {...control} {...input} />}
    </Field>
  );
}

export function SelectField({ label, hint, error, ...select }: FieldProps & ComponentProps<'select'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <select {...control} {...select} />}
    </Field>
  );
}

interface FormProps {
  /** If this fails, the form shows the error and keeps what was typed. */
  onSubmit: () => unknown;
  /** The label of the submit button. */
  submit: string;
  danger?: boolean;
  /** One field, with the button beside it. */
  inline?: boolean;
  /** Shown next to the submit button. */
  extraActions?: ReactNode;
  children: ReactNode;
}

export function Form({ onSubmit, submit, danger, inline, extraActions, children }: FormProps): ReactNode {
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
        {extraActions}
        <Button type="submit" variant={danger ? 'danger' : inline ? 'plain' : 'primary'} busy={busy} data-autofocus>
          {submit}
        </Button>
      </div>
    </form>
  );
}
