import { FolderGit2, Hash, Lock, MessagesSquare, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChannelView, MemberView } from '../../protocol/shapes.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import { Avatar } from '../ui/avatar.tsx';
import { useWorkspace, type Workspace } from '../workspace/workspace.tsx';

/** The channel's name, without the #. A DM or Solo chat is named after its other members. */
export function formatChannelName({ type, name, members, token }: ChannelView, me: MemberView): string {
  const others = [...(token ? [token] : []), ...members.filter((member) => member !== me.name)];
  return type === 'stream' ? name : others.join(', ') || me.name;
}

/** The channel's name as it is written in a sentence, such as #general. */
export const formatChannelTitle = (channel: ChannelView, me: MemberView): string =>
  `${channel.type === 'stream' ? '#' : ''}${formatChannelName(channel, me)}`;

/** The other member of a two-member DM. */
export function findDmPartner({ type, pubkeys }: ChannelView, { me, members }: Workspace): MemberView | undefined {
  if (type !== 'dm' || pubkeys.length !== 2) return undefined;
  return members.find(({ pubkey }) => pubkey !== me.pubkey && pubkeys.includes(pubkey));
}

export function ChannelIcon({ channel }: { channel: ChannelView }): ReactNode {
  const partner = findDmPartner(channel, useWorkspace());
  if (partner) return <MemberAvatar name={partner.name} size={18} />;
  if (channel.type !== 'stream') return channel.type === 'dm' ? <Users /> : <MessagesSquare />;
  if (isRoom(channel)) return <FolderGit2 />;
  return channel.private ? <Lock /> : <Hash />;
}

export function MemberAvatar({ name, size }: { name: string; size?: number }): ReactNode {
  const isAgent = useWorkspace().agents.some((agent) => agent.name === name);
  return <Avatar name={name} agent={isAgent} size={size} />;
}
