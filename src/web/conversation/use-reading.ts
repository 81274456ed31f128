import { useEffect, useSyncExternalStore } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import type { Input } from '../../protocol/operations/index.ts';
import type { Post, Unread } from '../../protocol/operations/posts.ts';
import { useStore } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { useSession } from '../workspace/session.ts';
import type { Place, Stretch } from './timeline.ts';

function onAttention(listener: () => void): () => void {
  const listening = new AbortController();
  for (const type of ['focus', 'blur', 'visibilitychange']) addEventListener(type, listener, listening);
  return () => listening.abort();
}

export const useIsAttentive = (): boolean =>
  useSyncExternalStore(onAttention, () => !document.hidden && document.hasFocus());

/** How far the reader has got, in this place and in the threads whose answers it shows. */
function marksFor(
  { channel, thread }: Place,
  stretch: Stretch,
  visible: Post[],
  unread: Unread,
): Input<'unread.mark'>[] {
  const last = visible.at(-1);
  if (!last) return [];
  // At the end it is the head, since an edit can bring a mention that is newer than any message.
  const upTo = last === stretch.posts.at(-1) && !stretch.hasNewer ? stretch.head : last.seq;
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

/** Tells the relay what has been on the screen. Without `unread` it holds back. */
export function useReading(place: Place, stretch: Stretch, visible: Post[], unread: Unread | undefined): void {
  const { wilco, live } = useSession();
  const isLive = useStore(live.connection).state === 'live';
  const marks = JSON.stringify(unread && isLive ? marksFor(place, stretch, visible, unread) : []);
  useEffect(() => {
    for (const mark of JSON.parse(marks) as Input<'unread.mark'>[]) {
      wilco.call('unread.mark', mark).catch((error: unknown) => {
        // A lost connection has its banner, and the marks are made again when it is back.
        if (!(error instanceof WilcoError && error.retryable)) toastError(error);
      });
    }
  }, [wilco, marks]);
}
