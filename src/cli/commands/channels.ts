import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { shortId } from '../../protocol/explain.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { excerpt, headings, table } from '../text/layout.ts';
import { channelLabel } from '../text/messages.ts';
import { registerChannelEdits } from './channels-edit.ts';

const getChannel = (wilco: Wilco, channel: string): Promise<ChannelView> => wilco.call('channels.get', { channel });

/** Computed locally, because someone who has left a private channel can no longer look it up. */
const withoutMember = (channel: ChannelView, pubkey: string): ChannelView => ({
  ...channel,
  members: channel.members.filter((_, index) => channel.pubkeys[index] !== pubkey),
  pubkeys: channel.pubkeys.filter((member) => member !== pubkey),
});

function showChange(channel: ChannelView, change: string): void {
  show(channel, (safe) => `${change} ${channelLabel(safe)}. Members: ${excerpt(safe.members.join(', ')) || 'none'}.`);
}

async function create(name: string, options: { private?: boolean }): Promise<void> {
  showChange(await connect().createChannel(name.replace(/^#/, ''), options), 'Created');
}

async function list(): Promise<void> {
  const wilco = connect();
  const row = (channel: ChannelView): string[] => {
    const others = channel.members.filter((_, index) => channel.pubkeys[index] !== wilco.pubkey);
    const access = channel.private ? 'private' : 'open';
    return [
      channel.type === 'dm' ? others.map((name) => `@${name}`).join(' ') : `#${channel.name}`,
      (channel.type === 'stream' ? access : channel.type) + (channel.archived ? ', archived' : ''),
      shortId(channel.id),
      excerpt(channel.members.join(', '), 60),
    ];
  };
  show(await wilco.call('channels.list', {}), (channels) =>
    table([headings('CHANNEL', 'TYPE', 'ID', 'MEMBERS'), ...channels.map(row)]),
  );
}

async function join(ref: string): Promise<void> {
  const wilco = connect();
  const { id, pubkeys } = await getChannel(wilco, ref);
  if (!pubkeys.includes(wilco.pubkey)) await wilco.publish(templates.joinChannel(id));
  showChange(await getChannel(wilco, id), 'You are in');
}

async function leave(ref: string): Promise<void> {
  const wilco = connect();
  const channel = await getChannel(wilco, ref);
  await wilco.publish(templates.leaveChannel(channel.id));
  showChange(withoutMember(channel, wilco.pubkey), 'You have left');
}

async function add(ref: string, handle: string): Promise<void> {
  const wilco = connect();
  const [{ id }, { name, pubkey }] = await Promise.all([
    getChannel(wilco, ref),
    wilco.call('members.get', { name: handle }),
  ]);
  await wilco.publish(templates.addToChannel(id, pubkey));
  showChange(await getChannel(wilco, id), `Added ${name} to`);
}

async function remove(ref: string, handle: string): Promise<void> {
  const wilco = connect();
  const [channel, { name, pubkey }] = await Promise.all([
    getChannel(wilco, ref),
    wilco.call('members.get', { name: handle }),
  ]);
  await wilco.publish(templates.removeFromChannel(channel.id, pubkey));
  showChange(withoutMember(channel, pubkey), `Removed ${name} from`);
}

export function register(program: Command): void {
  const channels = define(
    program,
    'channels',
    'list, create and join channels',
    'channels create dev',
    'channels add dev scout',
  );
  define(channels, 'list', 'list the channels that you can read', 'channels list').action(list);
  define(channels, 'create <name>', 'create a channel', 'channels create dev', 'channels create plans --private')
    .option('--private', 'only members can see it')
    .action(create);
  define(channels, 'join <channel>', 'join an open channel', 'channels join dev').action(join);
  define(channels, 'leave <channel>', 'leave a channel', 'channels leave dev').action(leave);
  define(channels, 'add <channel> <handle>', 'add a person or an agent to a channel', 'channels add dev scout').action(
    add,
  );
  define(
    channels,
    'remove <channel> <handle>',
    'remove a person or an agent from a channel',
    'channels remove dev scout',
  ).action(remove);
  registerChannelEdits(channels);
}
