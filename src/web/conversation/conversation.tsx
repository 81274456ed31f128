// The posts and the composer of one conversation: a channel's top level, or a thread.
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { isMarkedRemoved } from '../../protocol/display-names.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { formatChannelTitle } from '../channels/labels.tsx';
import { Composer } from '../composer/composer.tsx';
import { ErrorState, Loading } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useLive } from '../workspace/session.ts';
import { useRosterChange } from '../workspace/use-roster-change.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { send } from './outbox.ts';
import { Posts } from './posts.tsx';
import { Timeline } from './timeline.ts';
import { useUnread } from './unread.ts';

interface Props {
  channel: ChannelView;
  thread?: string;
  /** The id of the message to scroll to, from a link. */
  at?: string;
  /** The thread that is open in the side pane. */
  openThread?: string;
}

function findReadOnlyReason({ archived, type, members }: ChannelView): string | null {
  if (archived) return 'This channel is archived.';
  const isAlone = type === 'dm' && members.filter((name) => !isMarkedRemoved(name)).length === 1;
  return isAlone ? 'Everyone else in this DM was removed from the workspace.' : null;
}

export function Conversation({ channel, thread, at, openThread }: Props): ReactNode {
  const { wilco, live, me, channels } = useWorkspace();
  const conversation = useMemo(() => ({ channel: channel.id, thread }), [channel.id, thread]);
  const [timeline] = useState(() => new Timeline(wilco, conversation));
  const [range, error] = [useStore(timeline.range), useStore(timeline.error)];
  const [editing, setEditing] = useState<string | null>(null);
  const unread = useUnread().find((it) => it.channel === channel.id);

  const [initialPosition] = useState(() => ({
    message: at,
    afterSeq: !thread && unread?.unread ? (unread.readUpTo ?? undefined) : undefined,
  }));
  useEffect(() => void timeline.open(initialPosition), [timeline, initialPosition]);
  useEffect(() => {
    if (at && timeline.range.get()) void timeline.open({ message: at });
  }, [timeline, at]);
  useRosterChange((changed) => timeline.followRoster(changed));
  const isListed = channels.some(({ id }) => id === channel.id);
  useEffect(() => void (isListed || live.follow(channel.id)), [live, isListed, channel.id]);
  useLive({
    onUpdate: (update) => timeline.handleUpdate(update),
    onResume: ({ restored }) => (restored ? timeline.open() : timeline.sync()),
  });

  const readOnlyReason = findReadOnlyReason(channel);
  const editLast = (): void =>
    setEditing(range?.posts.findLast((it) => it.pubkey === me.pubkey && !it.workflow && !it.deleted)?.id ?? null);
  return (
    <div className="conversation">
      {range ? (
        <Posts
          key={range.opening.count}
          channel={channel}
          conversation={conversation}
          timeline={timeline}
          range={range}
          unread={unread}
          openThread={openThread}
          editing={editing}
          setEditing={setEditing}
        />
      ) : (
        <div className="posts-frame">{error ? <ErrorState error={error} onRetry={timeline.sync} /> : <Loading />}</div>
      )}
      {readOnlyReason ? (
        <p className="composer muted small-text">{readOnlyReason} You can read it, but you cannot post.</p>
      ) : (
        <Composer
          conversation={conversation}
          channel={channel}
          label={thread ? 'Reply' : `Message ${formatChannelTitle(channel, me)}`}
          onEditLast={editLast}
          onSend={(outgoing) => {
            send(wilco, outgoing);
            if (range?.hasNewer) void timeline.open();
          }}
        />
      )}
    </div>
  );
}
