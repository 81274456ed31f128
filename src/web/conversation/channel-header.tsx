import { Users } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import type { ChannelView } from '../../protocol/shapes.ts';
import { joinChannel } from '../../protocol/templates.ts';
import { ChannelIcon, findDmPartner, formatChannelName, formatChannelTitle } from '../channels/labels.tsx';
import { HuddleButton } from '../huddles/widgets.tsx';
import { Button } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { PageHeader } from '../ui/page.tsx';
import { MemberStatus } from '../ui/status.tsx';
import { plural } from '../ui/text.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

const Details = lazy(() => import('../channels/details.tsx'));

export function ChannelHeader({ channel }: { channel: ChannelView }): ReactNode {
  const workspace = useWorkspace();
  const { me, wilco } = workspace;
  const partner = findDmPartner(channel, workspace);
  const mayJoin = !channel.pubkeys.includes(me.pubkey) && !channel.archived;
  return (
    <PageHeader title={formatChannelTitle(channel, me)}>
      <ChannelIcon channel={channel} />
      <h1 className="truncate">{formatChannelName(channel, me)}</h1>
      {channel.type === 'solo' && <span className="tag">Solo chat</span>}
      {channel.archived && <span className="tag">archived</span>}
      <span className="topic grow truncate muted small-text">
        {partner ? <MemberStatus status={partner.status} /> : channel.topic}
      </span>
      {mayJoin && (
        <Button small variant="primary" onClick={() => wilco.publish(joinChannel(channel.id))}>
          Join
        </Button>
      )}
      <HuddleButton channel={channel} />
      {channel.type !== 'dm' && (
        <Button
          variant="quiet"
          icon={Users}
          aria-label={`Details and ${plural(channel.members.length, 'member')}`}
          title="Details and members"
          onClick={() => showDialog(<Details id={channel.id} />)}
        >
          {channel.members.length}
        </Button>
      )}
    </PageHeader>
  );
}
