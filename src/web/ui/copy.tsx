import copyToClipboard from 'copy-to-clipboard';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { SECOND } from '../../protocol/time.ts';
import { IconButton } from './button.tsx';

/** Works on plain HTTP too, where browsers have no `navigator.clipboard`. */
export async function copy(text: string): Promise<void> {
  if (!(await copyToClipboard(text))) throw new Error('The browser did not let Wilco copy it. Select it and copy it.');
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
