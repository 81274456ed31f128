// Computes the stale unread counts. The posts of a channel are read once for all of its viewers.
import { mayReadChannel, readableChannels } from '../../policy/read.ts';
import type { RelayNode } from '../core/node.ts';
import {
  loadFollowedThreads,
  loadPostCounter,
  loadUnreadSummaries,
  type UnreadSummary,
} from '../features/messages/unread-counts.ts';
import type { Stale, Viewer } from './viewer.ts';

async function loadSummaries(node: RelayNode, viewer: Viewer, stale: Stale): Promise<UnreadSummary[]> {
  const { account, unread } = viewer;
  const { directory } = node.store;
  if (stale.isEverything || stale.followedThreads) viewer.followedThreads = await loadFollowedThreads(node, account);
  const channels = stale.isEverything
    ? readableChannels(directory, account).map(({ id }) => id)
    : [...stale.unread].filter((id) => mayReadChannel(directory, account, id));
  const fresh = await loadUnreadSummaries(node, account, channels, viewer.followedThreads);
  const listed = new Set(fresh.map(({ channel }) => channel));
  if (stale.isEverything) {
    unread.removeUnless((channel) => listed.has(channel));
    return fresh;
  }
  for (const channel of stale.unread) if (!listed.has(channel)) unread.set(channel, undefined);
  return [
    ...fresh,
    ...[...stale.counts].flatMap((channel) => (listed.has(channel) ? [] : (unread.get(channel) ?? []))),
  ];
}

/** One viewer's queries run at a time, so that a request never waits behind those of all. */
export async function refreshUnread(node: RelayNode, viewers: Map<Viewer, Stale>): Promise<void> {
  const loaded = new Map<Viewer, UnreadSummary[]>();
  for (const [viewer, stale] of viewers) loaded.set(viewer, await loadSummaries(node, viewer, stale));
  const withCount = await loadPostCounter(node, [...loaded.values()].flat());
  if ([...loaded.values()].some(({ length }) => length > 0)) await node.cluster.catchUp();
  const { directory } = node.store;
  for (const [{ account, unread }, summaries] of loaded) {
    // Access may have ended meanwhile, and the count may include a later post.
    for (const it of summaries)
      unread.set(it.channel, mayReadChannel(directory, account, it.channel) ? withCount(account, it) : undefined);
  }
}
