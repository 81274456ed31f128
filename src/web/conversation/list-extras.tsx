// What a list of posts shows besides the posts.
import { type ReactNode, useState } from 'react';
import type { ChannelView } from '../../protocol/shapes.ts';
import { withoutBranchLine } from '../../protocol/task-lines.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import { findDmPartner, formatChannelTitle } from '../channels/labels.tsx';
import { Button } from '../ui/button.tsx';
import { ErrorText } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import type { PostRange, Timeline } from './timeline.ts';

export function ChannelIntro({ channel }: { channel: ChannelView }): ReactNode {
  const workspace = useWorkspace();
  const partner = findDmPartner(channel, workspace);
  const about = {
    stream: isRoom(channel)
      ? 'Terminal chats talk in this room. Type @ to ask one of them. The others will see your post on their next turn.'
      : 'This is the start of the channel. Type @ to ask an agent or a colleague.',
    solo: channel.token
      ? `A script asks this agent here, with ${channel.token}. The script can read only its own asks and their answers.`
      : 'When you ask this agent something in a DM, it answers in this Solo chat. Its owner can read this too.',
    dm:
      partner?.type === 'agent'
        ? `Every message here goes to ${partner.name}. You do not need to mention it.`
        : 'This is the start of your conversation.',
  }[channel.type];
  return (
    <div className="channel-intro">
      <h2>{formatChannelTitle(channel, workspace.me)}</h2>
      <p className="muted">{about}</p>
    </div>
  );
}

/** Shows why the list may be out of date. A lost connection has its own banner. */
export function SyncError({ timeline }: { timeline: Timeline }): ReactNode {
  const error = useStore(timeline.error);
  const { state } = useStore(useSession().live.connection);
  if (!error || state !== 'live') return null;
  return (
    <div className="callout sync-error" data-tone="bad" role="alert">
      <span className="grow">
        <ErrorText error={error} />
      </span>
      <Button small onClick={timeline.sync}>
        Try again
      </Button>
    </div>
  );
}

/** Announces new posts to screen readers. The list cannot do that, because its rows mount and unmount as it scrolls. */
export function NewPostAnnouncer({
  range: { posts, head },
  inThread,
}: {
  range: PostRange;
  inThread: boolean;
}): ReactNode {
  const { wilco } = useSession();
  const [headAtOpen] = useState(head);
  const latest = posts
    .slice(-20)
    .flatMap((post) => [post, ...(inThread ? [] : post.answers)])
    .filter(({ seq, pubkey }) => seq > headAtOpen && pubkey !== wilco.pubkey)
    .sort((a, b) => b.seq - a.seq)[0];
  return (
    <p className="visually-hidden" aria-live="polite">
      {latest && `${latest.from}: ${withoutBranchLine(latest.text).slice(0, 300)}`}
    </p>
  );
}
