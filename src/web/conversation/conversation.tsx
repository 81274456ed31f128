// One place's posts and its composer: a channel's top level, or a thread.
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { Kind } from '../../protocol/kinds.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { titleOf } from '../channels/naming.tsx';
import { Composer } from '../composer/composer.tsx';
import { Failed, Loading } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useLive } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { send } from './outbox.ts';
import { Posts } from './posts.tsx';
import { Timeline } from './timeline.ts';
import { useUnread } from './unread.ts';

interface Props {
  channel: ChannelView;
  thread?: string;
  /** The message that a link leads to. */
  at?: string;
  /** The thread that is open beside it. */
  openThread?: string;
}

export function Conversation({ channel, thread, at, openThread }: Props): ReactNode {
  const { wilco, me, channels } = useWorkspace();
  const place = useMemo(() => ({ channel: channel.id, thread }), [channel.id, thread]);
  const [timeline] = useState(() => new Timeline(wilco, place));
  const [stretch, error] = [useStore(timeline.stretch), useStore(timeline.error)];
  const [editing, setEditing] = useState<string | null>(null);
  const unread = useUnread().data?.find((it) => it.channel === channel.id);

  const [first] = useState(() => ({
    message: at,
    afterSeq: !thread && unread?.unread ? (unread.readUpTo ?? undefined) : undefined,
  }));
  useEffect(() => void timeline.open(first), [timeline, first]);
  useEffect(() => {
    if (at && timeline.stretch.get()) void timeline.open({ message: at });
  }, [timeline, at]);
  // The subscription leaves out an unlisted channel that this person is not in, so there any write may be news.
  const isFollowed = channels.includes(channel);
  useLive({
    onEvent: (event) => (!isFollowed && event.kind === Kind.statusHint ? timeline.sync() : timeline.hear(event)),
    onResume: ({ restored }) => (restored ? timeline.open() : timeline.sync()),
  });

  const editLast = (): void =>
    setEditing(stretch?.posts.findLast((it) => it.pubkey === me.pubkey && !it.workflow && !it.deleted)?.id ?? null);
  return (
    <div className="conversation">
      {stretch ? (
        <Posts
          key={stretch.opening.count}
          {...{ channel, place, timeline, stretch, unread, openThread, editing, setEditing }}
        />
      ) : (
        <div className="posts-frame">{error ? <Failed error={error} onRetry={timeline.sync} /> : <Loading />}</div>
      )}
      {channel.archived ? (
        <p className="composer muted small-text">This channel is archived. It can be read, but not written in.</p>
      ) : (
        <Composer
          place={place}
          channel={channel}
          label={thread ? 'Reply' : `Message ${titleOf(channel, me)}`}
          onEditLast={editLast}
          onSend={(outgoing) => {
            send(wilco, outgoing);
            if (stretch?.hasNewer) void timeline.open();
          }}
        />
      )}
    </div>
  );
}
