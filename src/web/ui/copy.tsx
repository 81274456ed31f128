import copyToClipboard from 'copy-to-clipboard';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { SECOND } from '../../protocol/time.ts';
import { IconButton } from './button.tsx';
import { Field } from './field.tsx';

/** Works on plain HTTP too, where browsers have no `navigator.clipboard`. */
export async function copy(text: string): Promise<void> {
  if (!(await copyToClipboard(text)))
    throw new Error('The browser blocked the copy. Select the text and copy it yourself.');
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const [isDone, setDone] = useState(false);
  async function onClick(): Promise<void> {
    await copy(text);
    setDone(true);
    setTimeout(() => setDone(false), 2 * SECOND);
  }
  return <IconButton small icon={isDone ? Check : Copy} label={isDone ? 'Copied' : label} onClick={onClick} />;
}

/** A read-only value for the user to copy, such as a link or a key. */
export function CopyField({ label, hint, text }: { label: string; hint?: string; text: string }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <div className="row">
          <input readOnly value={text} onFocus={({ target }) => target.select()} {...control} />
          <CopyButton text={text} />
        </div>
      )}
    </Field>
  );
}
