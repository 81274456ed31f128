// Sends a task's comments exactly once, across lost connections, reloads and tabs.
import { useEffect } from 'react';
import type { Wilco } from '../../../client/wilco.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { byteLength } from '../../../protocol/event.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { limits } from '../../../protocol/limits.ts';
import { SECOND } from '../../../protocol/time.ts';
import { toast, toastError, toastWarning } from '../../ui/toast.tsx';
import { coalesce } from '../../workspace/coalesce.ts';
import { useSession } from '../../workspace/session.ts';
import type { Recipient } from '../use-recipients.ts';
import { draftStoreOf, tasksWithDrafts } from './drafts.ts';
import { composeFollowUp, writtenComments } from './follow-up.ts';

const RETRY_MS = 3 * SECOND;

/** Resolves after a passing failure too, which leaves the follow-up waiting. Throws if the relay refuses it. */
async function trySend(wilco: Wilco, id: string): Promise<void> {
  const drafts = draftStoreOf(id);
  const { sending } = drafts.get();
  if (!sending) return;
  const isStillWaiting = (): boolean => drafts.get().sending?.key === sending.key;
  try {
    const { warnings } = await wilco.send(sending.channel, sending.text, {
      key: sending.key,
      replyTo: sending.thread,
      aside: true,
    });
    if (!isStillWaiting()) return;
    drafts.update({ sending: null });
    toast('Your review has been sent.');
    warnings.forEach(toastWarning);
  } catch (error) {
    const isPassing = error instanceof WilcoError && (error.retryable || error.reason === 'replaced');
    if (isPassing || !isStillWaiting()) return;
    const { comments, summary } = drafts.get();
    drafts.update({ sending: null, comments: [...sending.comments, ...comments], summary: summary || sending.summary });
    throw error;
  }
}

export async function sendReview(wilco: Wilco, task: string, { agent, channel, thread }: Recipient): Promise<void> {
  const drafts = draftStoreOf(task);
  const { comments, summary, sending } = drafts.get();
  if (!sending) {
    if (writtenComments(comments).length === 0 && !summary.trim())
      throw new Error('There is nothing to send. Write a summary, or comment on a line.');
    const text = composeFollowUp(agent, summary, comments);
    if (byteLength(text) > limits.contentBytes)
      throw new Error(`A message can have ${limits.contentBytes / 1024} KiB, and this is longer. Shorten a comment.`);
    const waiting = { key: randomHex(16), channel, thread, text, comments, summary };
    drafts.update({ comments: [], summary: '', sending: waiting });
  }
  await trySend(wilco, task);
}

/** Keeps sending the follow-ups that are waiting, for as long as the app is open. */
export function useReviewSender(): void {
  const { wilco } = useSession();
  useEffect(() => {
    const sendAll = coalesce(() => Promise.all(tasksWithDrafts().map((id) => trySend(wilco, id).catch(toastError))), 0);
    sendAll();
    const timer = setInterval(sendAll, RETRY_MS);
    return () => clearInterval(timer);
  }, [wilco]);
}
