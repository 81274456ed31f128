import './channel-page.css';
import './post.css';
import './reactions.css';
import './replies.css';
import './list-extras.css';
import { Lock, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation, useParams, useSearchParams } from 'wouter';
import { WilcoError } from '../../protocol/errors.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { formatChannelTitle } from '../channels/labels.tsx';
import { paths } from '../paths.ts';
import { IconButton } from '../ui/button.tsx';
import { runShortcut } from '../ui/keys.ts';
import { Page } from '../ui/page.tsx';
import { EmptyState, ErrorState, Loading } from '../ui/states.tsx';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { ChannelHeader } from './channel-header.tsx';
import { Conversation } from './conversation.tsx';
import { RefusedMessages } from './refused.tsx';

export const LAST_CHANNEL_KEY = 'wilco.channel';

function ThreadPane({ channel, thread, at }: { channel: ChannelView; thread: string; at?: string }): ReactNode {
  const { me } = useWorkspace();
  const [, navigate] = useLocation();
  function close(): void {
    navigate(paths.channel(channel.id));
    // Wait a frame, because at phone width the channel is hidden until the thread has closed.
    requestAnimationFrame(() =>
      document.querySelector<HTMLElement>(`.channel [data-message="${CSS.escape(thread)}"]`)?.focus(),
    );
  }
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => runShortcut(event, { Escape: close });
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
  return (
    <aside className="thread page" aria-label="Thread">
      <div className="page-header">
        <h2>Thread</h2>
        <span className="grow truncate muted small-text">{formatChannelTitle(channel, me)}</span>
        <IconButton icon={X} label="Close the thread" onClick={close} />
      </div>
      <Conversation key={thread} channel={channel} thread={thread} at={at} />
    </aside>
  );
}

const ChannelNotFound = ({ channel }: { channel: string }): ReactNode => (
  <Page title="Channel">
    <EmptyState
      icon={Lock}
      title="You cannot see this channel"
      action={
        <Link className="button" href={paths.channels}>
          Browse channels
        </Link>
      }
    >
      It is private, or it was deleted. If it is private, ask one of its members to add you.
    </EmptyState>
    <RefusedMessages channel={channel} />
  </Page>
);

export function ChannelPage(): ReactNode {
  const { channel: id = '', thread } = useParams();
  const at = useSearchParams()[0].get('at') ?? undefined;
  const listed = useWorkspace().channels.find((channel) => channel.id === id);
  // Anyone who has the link can open an unlisted channel.
  const unlisted = useOperation('channels.get', { channel: id }, { enabled: !listed, refreshOn: [['channel', id]] });
  const channel = listed ?? unlisted.data;
  useEffect(() => localStorage.setItem(LAST_CHANNEL_KEY, id), [id]);

  if (!listed && unlisted.error instanceof WilcoError && !unlisted.error.retryable)
    return <ChannelNotFound channel={id} />;
  if (!channel) return unlisted.error ? <ErrorState error={unlisted.error} onRetry={unlisted.refetch} /> : <Loading />;
  return (
    <div className="channel-view">
      <div className="channel page">
        <ChannelHeader channel={channel} />
        <Conversation key={channel.id} channel={channel} at={thread ? undefined : at} openThread={thread} />
      </div>
      {thread && <ThreadPane channel={channel} thread={thread} at={at} />}
    </div>
  );
}
