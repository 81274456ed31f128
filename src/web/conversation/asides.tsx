// What a list of posts says beside its posts.
import { type ReactNode, useState } from 'react';
import type { ChannelView } from '../../protocol/shapes.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import { partnerOf, titleOf } from '../channels/naming.tsx';
import { Button } from '../ui/button.tsx';
import { ErrorWords } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import type { Stretch, Timeline } from './timeline.ts';

export function Beginning({ channel }: { channel: ChannelView }): ReactNode {
  const workspace = useWorkspace();
  const partner = partnerOf(channel, workspace);
  const about = {
    stream: isRoom(channel)
      ? 'Terminal chats talk in this room. Type @ to ask one. The others read a post at their next turn.'
      : 'This is the start of the channel. Type @ to ask an agent or a colleague.',
    solo: 'What an agent is asked in a DM, it answers in this Solo chat. Its owner can read along.',
    dm:
      partner?.type === 'agent'
        ? `Every message here asks ${partner.name}, with no need to mention it.`
        : 'This is the start of your conversation.',
  }[channel.type];
  return (
    <div className="beginning">
      <h2>{titleOf(channel, workspace.me)}</h2>
      <p className="muted">{about}</p>
    </div>
  );
}

/** Why the list may be behind. A lost connection has its own banner. */
export function Trouble({ timeline }: { timeline: Timeline }): ReactNode {
  const error = useStore(timeline.error);
  const { state } = useStore(useSession().live.connection);
  if (!error || state !== 'live') return null;
  return (
    <div className="callout trouble" data-tone="bad" role="alert">
      <span className="grow">
        <ErrorWords error={error} />
      </span>
      <Button small onClick={timeline.sync}>
        Try again
      </Button>
    </div>
  );
}

/** Reads arrivals to a screen reader. The list itself cannot, since its rows come and go as it scrolls. */
export function Announcer({ stretch: { posts, head }, inThread }: { stretch: Stretch; inThread: boolean }): ReactNode {
  const { wilco } = useSession();
  const [openedAt] = useState(head);
  const latest = posts
    .slice(-20)
    .flatMap((post) => [post, ...(inThread ? [] : post.answers)])
    .filter(({ seq, pubkey }) => seq > openedAt && pubkey !== wilco.pubkey)
    .sort((a, b) => b.seq - a.seq)[0];
  return (
    <p className="visually-hidden" aria-live="polite">
      {latest && `${latest.from}: ${latest.text.slice(0, 300)}`}
    </p>
  );
}
