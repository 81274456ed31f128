import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import { Store, useStore } from './store.ts';
import { TextWithCode } from './text.tsx';

interface Toast {
  text: string;
  tone: 'good' | 'warn' | 'bad';
}

const toasts = new Store<Toast[]>([]);

const dismiss = (target: Toast): void => toasts.set(toasts.get().filter((it) => it !== target));

function show(added: Toast, ms: number): void {
  toasts.set([...toasts.get().filter(({ text }) => text !== added.text), added]);
  setTimeout(() => dismiss(added), ms);
}

export const toast = (text: string): void => show({ text, tone: 'good' }, 3 * SECOND);

export const toastWarning = (text: string): void => show({ text, tone: 'warn' }, 15 * SECOND);

export function toastError(error: unknown): void {
  // A tab whose key is replaced either moves to the new key or says so on the whole page.
  if (error instanceof WilcoError && error.reason === 'replaced') return;
  show({ text: messageOf(error), tone: 'bad' }, 15 * SECOND);
}

export function Toasts(): ReactNode {
  const shown = useStore(toasts);
  const layer = useRef<HTMLDivElement>(null);
  // Reopen the popover each time, because only the most recently opened layer is drawn above an open dialog.
  useEffect(() => {
    if (shown.length > 0) layer.current?.hidePopover();
    layer.current?.showPopover();
  }, [shown]);
  return (
    <div ref={layer} popover="manual" className="toasts" aria-live="polite">
      {shown.map((it) => (
        <div key={it.text} className="toast row" role={it.tone === 'bad' ? 'alert' : 'status'}>
          <span className="dot" data-tone={it.tone} />
          <span className="grow">
            <TextWithCode text={it.text} />
          </span>
          <button type="button" className="button quiet icon" aria-label="Dismiss" onClick={() => dismiss(it)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
