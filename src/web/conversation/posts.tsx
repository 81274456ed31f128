// A loaded timeline: its rows, what of them has been read, and the ways to what has not.
import { ArrowDown, MessageSquare } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { Post, Unread } from '../../protocol/operations/posts.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { useStore } from '../ui/store.ts';
import { formatDay } from '../ui/time.ts';
import { useDebounced } from '../ui/use-debounced.ts';
import { plural } from '../ui/words.tsx';
import { useSession } from '../workspace/session.ts';
import { Announcer, Beginning, Trouble } from './asides.tsx';
import { discard, outbox, type Pending } from './outbox.ts';
import { PendingRow } from './pending-row.tsx';
import { PostRow } from './post-row.tsx';
import { type Row, rowsOf } from './rows.ts';
import { Scroller, type ScrollerHandle } from './scroller.tsx';
import type { Place, Stretch, Timeline } from './timeline.ts';
import { useIsAttentive, useReading } from './use-reading.ts';

interface Props {
  channel: ChannelView;
  place: Place;
  timeline: Timeline;
  stretch: Stretch;
  unread: Unread | undefined;
  openThread: string | undefined;
  editing: string | null;
  setEditing: (id: string | null) => void;
}

/** What is on its way to this place. Each leaves the outbox once the timeline has it. */
function usePending({ channel, thread }: Place, { posts, hasNewer }: Stretch): Pending[] {
  const all = useStore(outbox);
  // Those that were stored while another place was open are somewhere in this one by now.
  const [earlier] = useState(() => all.filter(({ id }) => id));
  const [arrived, waiting] = useMemo(() => {
    const here = all.filter((it) => it.channel === channel && it.thread === thread);
    const isIn = (it: Pending): boolean => earlier.includes(it) || posts.some(({ id }) => id === it.id);
    return [here.filter(isIn), hasNewer ? [] : here.filter((it) => !isIn(it))];
  }, [all, earlier, channel, thread, posts, hasNewer]);
  useEffect(() => {
    for (const { key } of arrived) discard(key);
  }, [arrived]);
  return waiting;
}

export function Posts({
  channel,
  place,
  timeline,
  stretch,
  unread,
  openThread,
  editing,
  setEditing,
}: Props): ReactNode {
  const { wilco } = useSession();
  const { posts, hasOlder, hasNewer, opening } = stretch;
  const scroller = useRef<ScrollerHandle>(null);
  const pending = usePending(place, stretch);

  // The line above the first unread post holds still while they are read, and moves only while nobody looks.
  const isAttentive = useIsAttentive();
  const [newAfter, setNewAfter] = useState(opening.afterSeq ?? null);
  const missedAfter = !isAttentive && !place.thread && unread?.unread ? unread.readUpTo : null;
  if (missedAfter !== null && missedAfter !== newAfter) setNewAfter(missedAfter);

  const [isKeptUnread, setKeptUnread] = useState(false);
  const markUnread = useCallback(
    async ({ channel, seq }: Post) => {
      setKeptUnread(true);
      setNewAfter(seq - 1);
      await wilco.call('unread.mark', { channel, upTo: seq - 1, back: true });
    },
    [wilco],
  );
  const newest = pending.findLast(({ id, failure }) => !id && !failure)?.key;
  useEffect(() => {
    if (!newest) return;
    scroller.current?.toEnd();
    setKeptUnread(false);
    setNewAfter(null);
  }, [newest]);

  const rows = useMemo(
    () => rowsOf(posts, pending, { pubkey: wilco.pubkey, now: wilco.now(), newAfter }),
    [posts, pending, wilco, newAfter],
  );
  const [inView, setInView] = useState('');
  const seen = useDebounced(inView, 250);
  const visible = useMemo(() => posts.filter(({ id }) => seen.includes(id)), [posts, seen]);
  useReading(place, stretch, visible, isAttentive && !isKeptUnread ? unread : undefined);

  function render(row: Row, index: number): ReactNode {
    if ('pending' in row) return <PendingRow pending={row.pending} follows={row.follows} />;
    const { post, beginsDay, isFirstNew } = row;
    const isRoot = post.id === place.thread;
    return (
      <>
        {index === 0 && !hasOlder && !place.thread && <Beginning channel={channel} />}
        {beginsDay && !(place.thread && index === 0) && <div className="divider">{formatDay(post.at)}</div>}
        {isFirstNew && <div className="divider new">New</div>}
        <PostRow
          post={post}
          follows={row.follows}
          inThread={place.thread !== undefined}
          isLinked={post.id === opening.message}
          isOpen={post.id === openThread}
          hasNews={unread?.threads.some(({ id }) => id === post.id) ?? false}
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
  const elsewhere = place.thread
    ? []
    : (unread?.threads ?? []).filter(({ id }) => id !== openThread && !inView.includes(id));
  const isAway = hasNewer || (inView !== '' && !inView.includes(rows.at(-1)?.key ?? ''));
  return (
    <div className="posts-frame">
      {rows.length === 0 && !hasOlder && !place.thread && <Beginning channel={channel} />}
      <Scroller
        ref={scroller}
        label={place.thread ? 'Replies' : 'Messages'}
        rows={rows}
        start={opening.message ?? firstNew}
        kept={editing}
        isAtPresent={!hasNewer}
        fromTop={place.thread !== undefined}
        onView={(keys) => setInView(keys.join())}
        onNear={(end) => (end === 'older' ? hasOlder : hasNewer) && void timeline.extend(end)}
      >
        {render}
      </Scroller>
      {elsewhere[0] && (
        <Link className="button primary small pill top" href={paths.thread(channel.id, elsewhere[0].id)}>
          <MessageSquare /> New replies in {plural(elsewhere.length, 'thread')}
        </Link>
      )}
      {isAway && (
        <Button
          small
          className="pill"
          icon={ArrowDown}
          onClick={() => (hasNewer ? timeline.open() : scroller.current?.toEnd())}
        >
          {unread?.unread && !place.thread ? 'New messages' : 'Latest'}
        </Button>
      )}
      <Trouble timeline={timeline} />
      <Announcer stretch={stretch} inThread={place.thread !== undefined} />
    </div>
  );
}
