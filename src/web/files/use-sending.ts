import { useEffect, useState } from 'react';
import type { Attachment } from '../../protocol/files.ts';
import { useStore } from '../ui/store.ts';
import type { Tray } from './tray.ts';

interface Sending {
  hasFiles: boolean;
  /** Why it has not gone, or cannot. */
  hindrance: string | null;
  submit(): void;
}

/** A message never goes without a file that was meant for it: it waits for uploads, and stays if one has failed. */
export function useSending(tray: Tray, send: (files: Attachment[]) => void): Sending {
  const staged = useStore(tray.staged);
  /** How many files it waits for. If one is removed or added meanwhile, its writer has thought again. */
  const [awaited, setAwaited] = useState<number | null>(null);
  const hasFailed = staged.some(({ failure }) => failure);
  const isReady = staged.every(({ stored }) => stored);
  useEffect(() => {
    const isCalledOff = hasFailed || staged.length !== awaited;
    if (awaited === null || !(isCalledOff || isReady)) return;
    setAwaited(null);
    if (!isCalledOff) send(tray.take());
  });
  function submit(): void {
    if (isReady) send(tray.take());
    else if (!hasFailed) setAwaited(staged.length);
  }
  const waiting = awaited === null ? null : 'Sends when the upload is done';
  return {
    hasFiles: staged.length > 0,
    hindrance: hasFailed ? 'To send, first leave out what failed' : waiting,
    submit,
  };
}
