// From posts to the rows of a list: which begin a day, which is the first unread, and which go on from the one before.
import type { Post } from '../../protocol/operations/posts.ts';
import { MINUTE } from '../../protocol/time.ts';
import { isSameDay } from '../ui/time.ts';
import type { Pending } from './outbox.ts';

export type Row = { key: string; follows: boolean } & (
  | { post: Post; beginsDay: boolean; isFirstNew: boolean }
  | { pending: Pending }
);

const SAME_BREATH = 5 * MINUTE;

const goesOn = (before: Post | undefined, pubkey: string, at: number): boolean =>
  before?.pubkey === pubkey && !before.notice && !before.workflow && !before.replies && at - before.at < SAME_BREATH;

interface Reader {
  pubkey: string;
  now: number;
  /** What others wrote after this sequence number is new. */
  newAfter: number | null;
}

export function rowsOf(posts: Post[], pending: Pending[], { pubkey, now, newAfter }: Reader): Row[] {
  const firstNew =
    newAfter === null
      ? undefined
      : posts.find((post) => post.seq > newAfter && post.pubkey !== pubkey && !post.deleted);
  const stored = posts.map((post, index): Row => {
    const before = posts[index - 1];
    const beginsDay = !before || !isSameDay(before.at, post.at);
    const isFirstNew = post === firstNew;
    return {
      key: post.id,
      post,
      beginsDay,
      isFirstNew,
      follows: !beginsDay && !isFirstNew && !post.workflow && goesOn(before, post.pubkey, post.at),
    };
  });
  const follows = goesOn(posts.at(-1), pubkey, now);
  return [...stored, ...pending.map((it, index) => ({ key: it.key, pending: it, follows: follows || index > 0 }))];
}
