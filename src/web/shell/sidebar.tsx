import {
  Bot,
  ChartColumn,
  Inbox,
  Keyboard,
  List,
  ListChecks,
  Pencil,
  Plus,
  ScrollText,
  Search,
  Settings,
  Sparkles,
  UserPlus,
  Workflow,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { limits } from '../../protocol/limits.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import { RecoveryOffer } from '../account/offer.tsx';
import { ChannelIcon, findDmPartner, formatChannelName } from '../channels/labels.tsx';
import { hasDraft } from '../composer/drafts.ts';
import { badgeCount, hasUnread, useUnread } from '../conversation/unread.ts';
import { HuddleIndicator } from '../huddles/widgets.tsx';
import icon from '../icon.svg';
import { paths } from '../paths.ts';
import { Avatar } from '../ui/avatar.tsx';
import { IconButton } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { MOD } from '../ui/keys.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { showCreateChannel, showHelp, showInvite } from './commands.tsx';
import { isNewWorkspace } from './routes.tsx';
import { Switcher } from './switcher.tsx';

function useIsCurrentPath(): (path: string) => boolean {
  const [location] = useLocation();
  return (path) => `${location}/`.startsWith(`${path}/`);
}

interface ItemProps {
  href: string;
  icon: ReactNode;
  name: string;
  isUnread?: boolean;
  count?: number;
  children?: ReactNode;
}

function Item({ href, icon, name, isUnread, count = 0, children }: ItemProps): ReactNode {
  const isCurrent = useIsCurrentPath()(href);
  return (
    <Link href={href} className={`item ${isUnread ? 'unread' : ''}`} aria-current={isCurrent ? 'page' : undefined}>
      {icon}
      <span className="grow truncate">{name}</span>
      {children}
      {isUnread && <span className="visually-hidden">unread</span>}
      {count > 0 && <span className="count">{count < limits.unreadCount ? count : `${limits.unreadCount - 1}+`}</span>}
    </Link>
  );
}

function ChannelItem({ channel }: { channel: ChannelView }): ReactNode {
  const workspace = useWorkspace();
  const unread = useUnread().find((it) => it.channel === channel.id);
  const href = paths.channel(channel.id);
  const isCurrent = useIsCurrentPath()(href);
  const partner = findDmPartner(channel, workspace);
  // It is normal for a person to be offline, so only an agent is labelled as offline.
  const status = partner?.type === 'person' && partner.status === 'offline' ? undefined : partner?.status;
  return (
    <li>
      <Item
        href={href}
        icon={<ChannelIcon channel={channel} />}
        name={formatChannelName(channel, workspace.me)}
        isUnread={hasUnread(unread)}
        count={badgeCount(channel, unread)}
      >
        {!isCurrent && hasDraft({ channel: channel.id }) && (
          <Pencil role="img" aria-label="draft" aria-hidden={false} />
        )}
        <HuddleIndicator channel={channel} />
        {status && <span className="presence">{status}</span>}
      </Item>
    </li>
  );
}

/** A group with no channels and no buttons is not rendered. */
function Group({
  title,
  channels,
  children,
}: {
  title: string;
  channels: ChannelView[];
  children?: ReactNode;
}): ReactNode {
  if (channels.length === 0 && !children) return null;
  return (
    <section aria-label={title}>
      <header>
        <h2 className="grow">{title}</h2>
        {children}
      </header>
      <ul>
        {channels.map((channel) => (
          <ChannelItem key={channel.id} channel={channel} />
        ))}
      </ul>
    </section>
  );
}

export function Sidebar({ needsYou }: { needsYou: number }): ReactNode {
  const workspace = useWorkspace();
  const { me, channels } = workspace;
  const [, navigate] = useLocation();
  const isCurrentPath = useIsCurrentPath();
  const unread = useUnread();
  const isMine = (channel: ChannelView): boolean =>
    isRoom(channel) || !!unread?.some((it) => it.channel === channel.id) || channel.pubkeys.includes(me.pubkey);
  const shown = channels
    .filter((channel) => (isMine(channel) && !channel.archived) || isCurrentPath(paths.channel(channel.id)))
    .toSorted((a, b) => formatChannelName(a, me).localeCompare(formatChannelName(b, me)));
  const ofType = (wanted: ChannelView['type']): ChannelView[] =>
    shown.filter((it) => it.type === wanted && !isRoom(it));

  return (
    <nav className="sidebar" aria-label="Workspace">
      <div className="brand row">
        <img src={icon} alt="" width={22} height={22} /> Wilco
      </div>
      <div className="sidebar-body">
        <button type="button" className="item" onClick={() => showDialog(<Switcher />)}>
          <Search /> <span className="grow">Search</span> <kbd aria-hidden>{MOD} K</kbd>
        </button>
        <Item href={paths.needsYou} icon={<Inbox />} name="Needs you" count={needsYou} />
        <Item href={paths.tasks()} icon={<ListChecks />} name="Tasks" />
        <Item href={paths.agents} icon={<Bot />} name="Agents" />
        <Item href={paths.workflows} icon={<Workflow />} name="Workflows" />
        <Item href={paths.usage} icon={<ChartColumn />} name="Usage" />
        {me.role !== 'member' && <Item href={paths.audit()} icon={<ScrollText />} name="Audit trail" />}
        {(isNewWorkspace(workspace) || isCurrentPath(paths.welcome)) && (
          <Item href={paths.welcome} icon={<Sparkles />} name="Get started" />
        )}
        <Group title="Channels" channels={ofType('stream')}>
          <IconButton small icon={List} label="All channels" onClick={() => navigate(paths.channels)} />
          <IconButton small icon={Plus} label="Create a channel" onClick={showCreateChannel} />
        </Group>
        <Group title="Rooms" channels={shown.filter(isRoom)} />
        <Group title="Direct messages" channels={ofType('dm')}>
          <IconButton small icon={Plus} label="New direct message" onClick={() => showDialog(<Switcher start="@" />)} />
        </Group>
        <Group title="Solo chats" channels={ofType('solo')} />
      </div>
      <RecoveryOffer />
      <footer className="row">
        <Avatar name={me.name} size={24} />
        <span className="grow truncate">{me.name}</span>
        {me.role !== 'member' && <IconButton small icon={UserPlus} label="Invite people" onClick={showInvite} />}
        <IconButton small icon={Keyboard} label="Keyboard shortcuts" className="wide-only" onClick={showHelp} />
        <IconButton small icon={Settings} label="Settings" onClick={() => navigate(paths.settings)} />
      </footer>
    </nav>
  );
}
