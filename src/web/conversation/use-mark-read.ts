import { useEffect, useSyncExternalStore } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import type { Input } from '../../protocol/operations/index.ts';
import type { Post, Unread } from '../../protocol/operations/posts.ts';
import { useStore } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { useSession } from '../workspace/session.ts';
import type { ConversationRef, PostRange } from './timeline.ts';

function subscribeToFocus(listener: () => void): () => void {
  const controller = new AbortController();
  for (const type of ['focus', 'blur', 'visibilitychange']) addEventListener(type, listener, controller);
  return () => controller.abort();
}

export const useIsTabFocused = (): boolean =>
  useSyncExternalStore(subscribeToFocus, () => !document.hidden && document.hasFocus());

/** The read positions to report, for this conversation and for the threads whose answers it shows. */
function buildReadMarks(
  { channel, thread }: ConversationRef,
  range: PostRange,
  visible: Post[],
  unread: Unread,
): Input<'unread.mark'>[] {
  const last = visible.at(-1);
  if (!last) return [];
  // At the end, mark up to the head, because an edit can add a mention that is newer than any message.
  const upTo = last === range.posts.at(-1) && !range.hasNewer ? range.head : last.seq;
  const isUnread = (root: string): boolean => unread.threads.some(({ id }) => id === root);
  if (thread) return isUnread(thread) ? [{ channel, thread, upTo }] : [];

  const answered = visible.flatMap(({ id, replies, answers }) =>
    replies && isUnread(id) && answers.some(({ seq }) => seq === replies.lastSeq)
      ? [{ channel, thread: id, upTo: replies.lastSeq }]
      : [],
  );
  const isBehind = unread.readUpTo === null || (unread.unread + unread.mentions > 0 && upTo > unread.readUpTo);
  return isBehind ? [{ channel, upTo }, ...answered] : answered;
}

/** Marks the visible posts as read on the relay. Does nothing while `unread` is undefined. */
export function useMarkRead(
  conversation: ConversationRef,
  range: PostRange,
  visible: Post[],
  unread: Unread | undefined,
): void {
  const { wilco, live } = useSession();
  const isLive = useStore(live.connection).state === 'live';
  const marks = JSON.stringify(unread && isLive ? buildReadMarks(conversation, range, visible, unread) : []);
  useEffect(() => {
    for (const mark of JSON.parse(marks) as Input<'unread.mark'>[]) {
      wilco.call('unread.mark', mark).catch((error: unknown) => {
        // A lost connection has its own banner, and the marks are sent again when it is back.
        if (!(error instanceof WilcoError && error.retryable)) toastError(error);
      });
    }
  }, [wilco, marks]);
}
