import { Hash, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { joinChannel } from '../../protocol/templates.ts';
import { paths } from '../paths.ts';
import { showCreateChannel } from '../shell/commands.tsx';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState } from '../ui/states.tsx';
import { plural } from '../ui/text.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { ChannelIcon } from './labels.tsx';

export default function ChannelsPage(): ReactNode {
  const { wilco, me, channels } = useWorkspace();
  const streams = channels
    .filter(({ type }) => type === 'stream')
    .toSorted((a, b) => Number(a.archived) - Number(b.archived) || a.name.localeCompare(b.name));
  return (
    <Page
      narrow
      title="All channels"
      actions={
        <Button icon={Plus} onClick={showCreateChannel}>
          Create a channel
        </Button>
      }
    >
      {streams.length === 0 && <EmptyState icon={Hash} title="No channels yet" />}
      <ul className="list">
        {streams.map((channel) => (
          <li key={channel.id}>
            <ChannelIcon channel={channel} />
            <Link className="grow list-link" href={paths.channel(channel.id)}>
              <b className="truncate">{channel.name}</b>
              <span className="truncate muted small-text">
                {[plural(channel.members.length, 'member'), channel.topic].filter(Boolean).join(' · ')}
              </span>
            </Link>
            {channel.archived || channel.pubkeys.includes(me.pubkey) ? (
              <span className="muted small-text">{channel.archived ? 'Archived' : 'Joined'}</span>
            ) : (
              <Button small aria-label={`Join ${channel.name}`} onClick={() => wilco.publish(joinChannel(channel.id))}>
                Join
              </Button>
            )}
          </li>
        ))}
      </ul>
    </Page>
  );
}
