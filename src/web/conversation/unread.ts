import type { UseQueryResult } from '@tanstack/react-query';
import { Kind } from '../../protocol/kinds.ts';
import type { Unread } from '../../protocol/operations/posts.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { useOperation } from '../workspace/use-operation.ts';

const refreshOn = [Kind.message, Kind.edit, Kind.deletion, Kind.moderatorDeletion, Kind.memberAdded, Kind.readHint];

export const useUnread = (): UseQueryResult<Unread[]> => useOperation('unread.list', {}, { refreshOn });

export const hasNews = (it: Unread | undefined): boolean => !!it && it.unread + it.mentions + it.threads.length > 0;

/** The number beside a channel: its mentions, or outside a stream every message, since each is meant for its reader. */
export function badgeOf({ type }: ChannelView, it: Unread | undefined): number {
  if (!it) return 0;
  const inThreads = it.threads.reduce((sum, { mentions }) => sum + mentions, 0);
  return type === 'stream' ? it.mentions : Math.max(it.mentions, it.unread + inThreads);
}
