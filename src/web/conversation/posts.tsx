// Shows a loaded timeline, marks its posts read, and offers links to unread ones.
import { ArrowDown, MessageSquare } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { Post, Unread } from '../../protocol/operations/posts.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { useStore } from '../ui/store.ts';
import { plural } from '../ui/text.tsx';
import { formatDay } from '../ui/time.ts';
import { useDebounced } from '../ui/use-debounced.ts';
import { useSession } from '../workspace/session.ts';
import { ChannelIntro, NewPostAnnouncer, SyncError } from './list-extras.tsx';
import { discard, type OutboxItem, outbox } from './outbox.ts';
import { PendingRow } from './pending-row.tsx';
import { PostRow } from './post-row.tsx';
import { buildRows, type Row } from './rows.ts';
import { Scroller, type ScrollerHandle } from './scroller.tsx';
import type { ConversationRef, PostRange, Timeline } from './timeline.ts';
import { useIsTabFocused, useMarkRead } from './use-mark-read.ts';

interface Props {
  channel: ChannelView;
  conversation: ConversationRef;
  timeline: Timeline;
  range: PostRange;
  unread: Unread | undefined;
  openThread: string | undefined;
  editing: string | null;
  setEditing: (id: string | null) => void;
}

/** The outbox messages for this conversation. Each leaves the outbox once the timeline has it. */
function usePending({ channel, thread }: ConversationRef, { posts, hasNewer }: PostRange): OutboxItem[] {
  const all = useStore(outbox);
  // Messages that were stored before this conversation was opened are already somewhere in its timeline.
  const [storedEarlier] = useState(() => all.filter(({ id }) => id));
  const [arrived, waiting] = useMemo(() => {
    const here = all.filter((it) => it.channel === channel && it.thread === thread);
    const isInTimeline = (it: OutboxItem): boolean =>
      storedEarlier.includes(it) || posts.some(({ id }) => id === it.id);
    return [here.filter(isInTimeline), hasNewer ? [] : here.filter((it) => !isInTimeline(it))];
  }, [all, storedEarlier, channel, thread, posts, hasNewer]);
  useEffect(() => {
    for (const { key } of arrived) discard(key);
  }, [arrived]);
  return waiting;
}

export function Posts({
  channel,
  conversation,
  timeline,
  range,
  unread,
  openThread,
  editing,
  setEditing,
}: Props): ReactNode {
  const { wilco } = useSession();
  const { posts, hasOlder, hasNewer, opening } = range;
  const scroller = useRef<ScrollerHandle>(null);
  const pending = usePending(conversation, range);

  // The "New" divider stays put while the user reads, and moves only while the tab is not focused.
  const isTabFocused = useIsTabFocused();
  const [newAfter, setNewAfter] = useState(opening.afterSeq ?? null);
  const missedAfter = !isTabFocused && !conversation.thread && unread?.unread ? unread.readUpTo : null;
  if (missedAfter !== null && missedAfter !== newAfter) setNewAfter(missedAfter);

  const [isMarkedUnread, setMarkedUnread] = useState(false);
  const markUnread = useCallback(
    async ({ channel, seq }: Post) => {
      setMarkedUnread(true);
      setNewAfter(seq - 1);
      await wilco.call('unread.mark', { channel, upTo: seq - 1, back: true });
    },
    [wilco],
  );
  const newest = pending.findLast(({ id, failure }) => !id && !failure)?.key;
  useEffect(() => {
    if (!newest) return;
    scroller.current?.scrollToEnd();
    setMarkedUnread(false);
    setNewAfter(null);
  }, [newest]);

  const rows = useMemo(
    () => buildRows(posts, pending, { pubkey: wilco.pubkey, now: wilco.now(), newAfter }),
    [posts, pending, wilco, newAfter],
  );
  const [visibleKeys, setVisibleKeys] = useState('');
  const debouncedKeys = useDebounced(visibleKeys, 250);
  const visible = useMemo(() => posts.filter(({ id }) => debouncedKeys.includes(id)), [posts, debouncedKeys]);
  useMarkRead(conversation, range, visible, isTabFocused && !isMarkedUnread ? unread : undefined);

  function render(row: Row, index: number): ReactNode {
    if ('pending' in row) return <PendingRow pending={row.pending} isGrouped={row.isGrouped} />;
    const { post, startsDay, isFirstNew } = row;
    const isRoot = post.id === conversation.thread;
    return (
      <>
        {index === 0 && !hasOlder && !conversation.thread && <ChannelIntro channel={channel} />}
        {startsDay && !(conversation.thread && index === 0) && <div className="divider">{formatDay(post.at)}</div>}
        {isFirstNew && <div className="divider new">New</div>}
        <PostRow
          post={post}
          isGrouped={row.isGrouped}
          inThread={conversation.thread !== undefined}
          isLinked={post.id === opening.message}
          isOpen={post.id === openThread}
          hasUnreadReplies={unread?.threads.some(({ id }) => id === post.id) ?? false}
          isEditing={post.id === editing}
          onEdit={setEditing}
          onMarkUnread={markUnread}
        />
        {isRoot && !!post.replies?.count && (
          <div className="divider">{plural(post.replies.count, 'reply', 'replies')}</div>
        )}
      </>
    );
  }

  const firstNew = rows.find((row) => 'post' in row && row.isFirstNew)?.key;
  const unreadThreads = conversation.thread
    ? []
    : (unread?.threads ?? []).filter(({ id }) => id !== openThread && !visibleKeys.includes(id));
  const lastRow = rows.at(-1);
  const isScrolledUp = hasNewer || (visibleKeys !== '' && lastRow !== undefined && !visibleKeys.includes(lastRow.key));
  return (
    <div className="posts-frame">
      {rows.length === 0 && !hasOlder && !conversation.thread && <ChannelIntro channel={channel} />}
      <Scroller
        ref={scroller}
        label={conversation.thread ? 'Replies' : 'Messages'}
        rows={rows}
        start={opening.message ?? firstNew}
        keepMountedKey={editing}
        endsWithNewest={!hasNewer}
        alignTop={conversation.thread !== undefined}
        onVisibleChange={(keys) => setVisibleKeys(keys.join())}
        onNearEdge={(end) => (end === 'older' ? hasOlder : hasNewer) && void timeline.loadMore(end)}
      >
        {render}
      </Scroller>
      {unreadThreads[0] && (
        <Link className="button primary small pill top" href={paths.thread(channel.id, unreadThreads[0].id)}>
          <MessageSquare /> New replies in {plural(unreadThreads.length, 'thread')}
        </Link>
      )}
      {isScrolledUp && (
        <Button
          small
          className="pill"
          icon={ArrowDown}
          onClick={() => (hasNewer ? timeline.open() : scroller.current?.scrollToEnd())}
        >
          {unread?.unread && !conversation.thread ? 'New messages' : 'Latest'}
        </Button>
      )}
      <SyncError timeline={timeline} />
      <NewPostAnnouncer range={range} inThread={conversation.thread !== undefined} />
    </div>
  );
}
