// Counts what a person has not read. The cost grows with neither the history nor the number of unseen mentions.
import { limits } from '../../../protocol/limits.ts';
import type { Unread } from '../../../protocol/operations/posts.ts';
import type { PostLocation } from '../../../store/post-queries.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { PostAuthor } from '../../../store/unread-queries.ts';
import type { RelayNode } from '../../core/node.ts';

/** A reader follows a thread while any of their most recent events, up to this many, is in it. */
const FOLLOWED_EVENTS = 200;

/** By thread: its channel, and the reader's last event in it. */
export type FollowedThreads = Map<string, { channel: string; seq: number }>;

export type UnreadSummary = Omit<Unread, 'unread'>;

export const positionId = (reader: string, { channel, thread }: PostLocation): string =>
  `${reader}:${thread ?? channel}`;

export const readPosition = (data: UnitOfWork, reader: string, place: PostLocation): number | undefined =>
  data.readPositions.get(positionId(reader, place))?.seq;

export async function loadFollowedThreads({ store }: RelayNode, reader: string): Promise<FollowedThreads> {
  const recent = await store.queryAsRelay().posts.recentBy(store.directory.keysOf(reader).all, FOLLOWED_EVENTS);
  const followed: FollowedThreads = new Map();
  for (const { channel, thread, seq } of recent)
    if (channel && thread && seq > (followed.get(thread)?.seq ?? 0)) followed.set(thread, { channel, seq });
  return followed;
}

function threadsOf(mentioned: Array<string | null>, replied: string[]): Unread['threads'] {
  const ids = new Set([...mentioned.flatMap((thread) => thread ?? []), ...replied.toSorted()]);
  return [...ids].map((id) => ({ id, mentions: mentioned.filter((thread) => thread === id).length }));
}

/** The caller has checked that the reader may read these channels. Those that they are in or were mentioned in count. */
export async function loadUnreadSummaries(
  { store, pubkey: relay }: RelayNode,
  reader: string,
  channels: string[],
  followed: FollowedThreads,
): Promise<UnreadSummary[]> {
  if (channels.length === 0) return [];
  const { unread } = store.queryAsRelay();
  const wanted = new Set(channels);
  const own = [...followed].filter(([, { channel }]) => wanted.has(channel));
  const [open, lastReplies] = await Promise.all([
    unread.openMentions(reader, channels, limits.unreadCount),
    unread.lastReplies(new Map(own.map(([thread, { seq }]) => [thread, seq])), relay),
  ]);
  return store.readAsRelay(({ data, directory }) => {
    const isUnread = (channel: string, thread: string | null, seq = 0): boolean =>
      seq > 0 && seq > (readPosition(data, reader, { channel, thread: thread ?? undefined }) ?? 0);
    const replied = new Map<string, string[]>();
    for (const [thread, { channel }] of own)
      if (isUnread(channel, thread, lastReplies.get(thread)))
        replied.set(channel, [...(replied.get(channel) ?? []), thread]);
    return channels.flatMap((channel) => {
      const mentioned = (open.get(channel) ?? []).filter(({ thread, seq }) => isUnread(channel, thread, seq));
      if (!directory.channel(channel)?.members[reader] && mentioned.length === 0) return [];
      return {
        channel,
        readUpTo: readPosition(data, reader, { channel }) ?? null,
        mentions: mentioned.length,
        threads: threadsOf(
          mentioned.toSorted((a, b) => a.seq - b.seq).map(({ thread }) => thread),
          replied.get(channel) ?? [],
        ),
      };
    });
  });
}

/** Loads the posts for the summaries of any number of readers together. Returns a function that adds a count. */
export async function loadPostCounter(
  { store }: RelayNode,
  summaries: UnreadSummary[],
): Promise<(reader: string, summary: UnreadSummary) => Unread> {
  const earliest = new Map<string, number>();
  for (const { channel, readUpTo } of summaries)
    earliest.set(channel, Math.min(readUpTo ?? 0, earliest.get(channel) ?? Number.POSITIVE_INFINITY));
  const found = await store.queryAsRelay().unread.postsAfter(earliest, limits.unreadCount);
  const { directory } = store;
  // A script may ask all day, and its asks are not written for people.
  const byMembers = (posts: PostAuthor[]): PostAuthor[] =>
    posts.flatMap(({ seq, pubkey }) => (directory.token(pubkey) ? [] : { seq, pubkey: directory.accountOf(pubkey) }));
  const posts = new Map([...found].map(([channel, all]) => [channel, byMembers(all)]));
  return (reader, summary) => {
    const after = summary.readUpTo ?? 0;
    const unread = posts.get(summary.channel)?.filter(({ seq, pubkey }) => seq > after && pubkey !== reader);
    return { ...summary, unread: unread?.length ?? 0 };
  };
}
