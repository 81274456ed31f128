import { X } from 'lucide-react';
import { type MouseEvent, type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { Button, IconButton } from './button.tsx';
import { Form } from './field.tsx';

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  /** Without the title bar and the padding. */
  bare?: boolean;
  children: ReactNode;
}

/** Open while it is rendered. The focus goes to `data-autofocus` or the first field, and returns on close. */
export function Dialog({ title, onClose, wide, bare, children }: DialogProps): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('[data-autofocus], input:not([readonly]), textarea, select')?.focus();
    return () => dialog?.close();
  }, []);

  // The double click that opened the dialog must neither close it nor press one of its buttons.
  const wasPressed = useRef(false);
  function ignoreOpeningClick(event: MouseEvent): void {
    wasPressed.current ||= event.detail === 1;
    if (event.detail < 2 || wasPressed.current) return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <dialog
      ref={element}
      className={`dialog ${wide ? 'wide' : ''}`}
      aria-labelledby={titleId}
      onCancel={(event) => {
        if (event.target === element.current) onClose();
      }}
      onMouseDownCapture={ignoreOpeningClick}
      onClickCapture={ignoreOpeningClick}
      onMouseDown={(event) => event.target === element.current && onClose()}
    >
      <header className={bare ? 'visually-hidden' : 'row'}>
        <h2 id={titleId} className="grow truncate">
          {title}
        </h2>
        {!bare && <IconButton icon={X} label="Close" onClick={onClose} />}
      </header>
      {bare ? children : <div className="dialog-body stack">{children}</div>}
    </dialog>
  );
}

interface ConfirmProps extends Pick<DialogProps, 'title' | 'onClose' | 'children'> {
  /** The label of the confirm button. */
  verb: string;
  onConfirm: () => unknown;
}

export function Confirm({ title, verb, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  async function confirm(): Promise<void> {
    await onConfirm();
    onClose();
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={confirm} submit={verb} danger extraActions={<Button onClick={onClose}>Cancel</Button>}>
        <p>{children}</p>
      </Form>
    </Dialog>
  );
}
