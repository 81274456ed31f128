// The Ctrl+K switcher. It is not loaded lazily, because text typed right after the shortcut must not be lost.
import {
  Bot,
  ChartColumn,
  Hash,
  Inbox,
  Keyboard,
  ListChecks,
  Moon,
  Plus,
  ScrollText,
  Search,
  Settings,
  Sparkles,
  Sun,
  UserPlus,
  Workflow,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { ChannelIcon, findDmPartner, formatChannelName, MemberAvatar } from '../channels/labels.tsx';
import { hasUnread, useUnread } from '../conversation/unread.ts';
import { paths } from '../paths.ts';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { MemberStatus } from '../ui/status.tsx';
import { theme } from '../ui/theme.ts';
import { filterByName, useListbox } from '../ui/use-listbox.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { showCreateChannel, showHelp, showInvite } from './commands.tsx';

interface SwitcherItem {
  key?: string;
  name: string;
  icon: ReactNode;
  note?: ReactNode;
  run: () => void;
}

const MAX_RESULTS = 40;

const goTo = (path: string) => (): void => navigate(path);

const commands: SwitcherItem[] = [
  { name: 'Needs you', icon: <Inbox />, run: goTo(paths.needsYou) },
  { name: 'Tasks', icon: <ListChecks />, note: <kbd>G</kbd>, run: goTo(paths.tasks()) },
  { name: 'Agents', icon: <Bot />, run: goTo(paths.agents) },
  { name: 'Workflows', icon: <Workflow />, run: goTo(paths.workflows) },
  { name: 'Usage', icon: <ChartColumn />, run: goTo(paths.usage) },
  { name: 'All channels', icon: <Hash />, run: goTo(paths.channels) },
  { name: 'Create a channel', icon: <Plus />, run: showCreateChannel },
  { name: 'Invite people', icon: <UserPlus />, run: showInvite },
  { name: 'Get started', icon: <Sparkles />, run: goTo(paths.welcome) },
  { name: 'Settings', icon: <Settings />, run: goTo(paths.settings) },
  { name: 'Light theme', icon: <Sun />, run: () => theme.set('light') },
  { name: 'Dark theme', icon: <Moon />, run: () => theme.set('dark') },
  { name: 'Keyboard shortcuts', icon: <Keyboard />, note: <kbd>?</kbd>, run: showHelp },
];

const adminCommands: SwitcherItem[] = [{ name: 'Audit trail', icon: <ScrollText />, run: goTo(paths.audit()) }];

function useItems(typed: string): SwitcherItem[] {
  const workspace = useWorkspace();
  const { me, members, channels } = workspace;
  const unread = useUnread();
  const isUnread = (id: string): boolean => hasUnread(unread.find(({ channel }) => channel === id));
  const channelItems = channels
    .filter((channel) => !channel.archived && !findDmPartner(channel, workspace))
    .toSorted((a, b) => Number(isUnread(b.id)) - Number(isUnread(a.id)))
    .map((channel) => ({
      key: channel.id,
      name: formatChannelName(channel, me),
      icon: <ChannelIcon channel={channel} />,
      note: isUnread(channel.id) ? 'unread' : channel.type === 'solo' && 'Solo chat',
      run: goTo(paths.channel(channel.id)),
    }));
  const memberItems = members
    .filter((member) => member !== me && !member.archived)
    .map(({ name, pubkey, status }) => ({
      key: pubkey,
      name,
      icon: <MemberAvatar name={name} size={18} />,
      note: <MemberStatus status={status} />,
      run: goTo(paths.dm(name)),
    }));
  const topMatches = (items: SwitcherItem[], query: string): SwitcherItem[] =>
    filterByName(items, query, ({ name }) => name).slice(0, MAX_RESULTS);
  if (/^[#@]/.test(typed)) return topMatches(typed.startsWith('#') ? channelItems : memberItems, typed.slice(1));
  const search = {
    name: typed ? `Search for “${typed}”` : 'Search',
    icon: <Search />,
    run: goTo(paths.search(typed)),
  };
  const allowed = me.role === 'member' ? commands : [...commands, ...adminCommands];
  return [...topMatches([...channelItems, ...memberItems, ...allowed], typed), search];
}

/** A leading `#` limits the results to channels, and `@` to people and agents. */
export function Switcher({ start = '' }: { start?: string }): ReactNode {
  const [query, setQuery] = useState(start);
  const items = useItems(query.trim());
  const listbox = useListbox(items, query, ({ run }) => {
    closeDialog();
    run();
  });
  return (
    <Dialog bare title="Go to" onClose={closeDialog}>
      <div className="switcher">
        <input
          role="combobox"
          aria-expanded={items.length > 0}
          aria-label="Go to"
          placeholder="Find a channel, an agent or a message"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={listbox.handleKey}
          {...listbox.field}
        />
        {items.length === 0 ? (
          <p className="muted">Nothing here has that name.</p>
        ) : (
          <div {...listbox.list('Matches')}>
            {items.map(({ key, name, icon, note }, index) => (
              <div key={key ?? name} {...listbox.option(index)}>
                {icon}
                <span className="grow truncate">{name}</span>
                <span className="muted small-text">{note}</span>
              </div>
            ))}
          </div>
        )}
      </div>
    </Dialog>
  );
}
