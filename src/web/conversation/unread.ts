import type { Unread } from '../../protocol/operations/posts.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { useLiveState } from '../workspace/session.ts';

export const useUnread = (): Unread[] => useLiveState('unread');

export const hasUnread = (counts: Unread | undefined): boolean =>
  !!counts && counts.unread + counts.mentions + counts.threads.length > 0;

/** The number beside a channel: its mentions. In a DM or Solo chat every message counts, since each is for the user. */
export function badgeCount({ type }: ChannelView, counts: Unread | undefined): number {
  if (!counts) return 0;
  const inThreads = counts.threads.reduce((sum, { mentions }) => sum + mentions, 0);
  return type === 'stream' ? counts.mentions : Math.max(counts.mentions, counts.unread + inThreads);
}
