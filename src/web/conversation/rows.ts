// Turns posts into list rows, marking which start a day, which is the first unread, and which are grouped with the
// previous post.
import type { Post } from '../../protocol/operations/posts.ts';
import { withoutBranchLine } from '../../protocol/task-lines.ts';
import { MINUTE } from '../../protocol/time.ts';
import { isSameDay } from '../ui/time.ts';
import type { OutboxItem } from './outbox.ts';

export type Row = { key: string; isGrouped: boolean } & (
  | { post: Post; startsDay: boolean; isFirstNew: boolean }
  | { pending: OutboxItem }
);

const GROUPING_WINDOW_MS = 5 * MINUTE;

/** Each answer from a worktree is a turn of its own, and may have a card under it. */
const standsAlone = ({ workflow, text }: Post): boolean => Boolean(workflow) || withoutBranchLine(text) !== text;

const canGroupWith = (previous: Post | undefined, pubkey: string, at: number): boolean =>
  previous?.pubkey === pubkey &&
  !previous.notice &&
  !standsAlone(previous) &&
  !previous.replies &&
  at - previous.at < GROUPING_WINDOW_MS;

interface RowOptions {
  pubkey: string;
  now: number;
  /** Other members' posts after this sequence number count as new. */
  newAfter: number | null;
}

export function buildRows(posts: Post[], pending: OutboxItem[], { pubkey, now, newAfter }: RowOptions): Row[] {
  const firstNew =
    newAfter === null
      ? undefined
      : posts.find((post) => post.seq > newAfter && post.pubkey !== pubkey && !post.deleted);
  const stored = posts.map((post, index): Row => {
    const previous = posts[index - 1];
    const startsDay = !previous || !isSameDay(previous.at, post.at);
    const isFirstNew = post === firstNew;
    return {
      key: post.id,
      post,
      startsDay: startsDay,
      isFirstNew,
      isGrouped: !startsDay && !isFirstNew && !standsAlone(post) && canGroupWith(previous, post.pubkey, post.at),
    };
  });
  const continuesLastPost = canGroupWith(posts.at(-1), pubkey, now);
  return [
    ...stored,
    ...pending.map((it, index) => ({ key: it.key, pending: it, isGrouped: continuesLastPost || index > 0 })),
  ];
}
