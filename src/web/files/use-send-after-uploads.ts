import { useEffect, useState } from 'react';
import type { Attachment } from '../../protocol/files.ts';
import { useStore } from '../ui/store.ts';
import type { UploadQueue } from './upload-queue.ts';

interface SendState {
  hasFiles: boolean;
  /** Why the message has not been sent yet, or cannot be. */
  blockedReason: string | null;
  submit(): void;
}

/** A message is never sent without its files: it waits for uploads, and stays unsent if one has failed. */
export function useSendAfterUploads(uploads: UploadQueue, send: (files: Attachment[]) => void): SendState {
  const staged = useStore(uploads.staged);
  /** How many files the send is waiting for. Adding or removing a file meanwhile cancels the send. */
  const [awaitedCount, setAwaitedCount] = useState<number | null>(null);
  const hasFailed = staged.some(({ failure }) => failure);
  const isReady = staged.every(({ stored }) => stored);
  useEffect(() => {
    const isCancelled = hasFailed || staged.length !== awaitedCount;
    if (awaitedCount === null || !(isCancelled || isReady)) return;
    setAwaitedCount(null);
    if (!isCancelled) send(uploads.takeAttachments());
  });
  function submit(): void {
    if (isReady) send(uploads.takeAttachments());
    else if (!hasFailed) setAwaitedCount(staged.length);
  }
  const waiting = awaitedCount === null ? null : 'Sends when the upload is done';
  return {
    hasFiles: staged.length > 0,
    blockedReason: hasFailed ? 'Remove the failed files before you send' : waiting,
    submit,
  };
}
