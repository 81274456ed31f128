// A channel's topic, and closing it to new messages.
import type { Command } from 'commander';
import * as templates from '../../protocol/templates.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { channelLabel } from '../text/messages.ts';

async function change(channel: string, changes: Record<string, string>, done: string): Promise<void> {
  const wilco = connect();
  const { id } = await wilco.call('channels.get', { channel });
  await wilco.publish(templates.editChannel(id, changes));
  show(await wilco.call('channels.get', { channel: id }), (changed) => `${done} ${channelLabel(changed)}.`);
}

export function registerEdits(channels: Command): void {
  define(channels, 'topic <channel> <text>', "set a channel's topic", 'channels topic dev "Release on Friday"').action(
    (channel, topic) => change(channel, { topic }, 'Set the topic of'),
  );
  define(
    channels,
    'archive <channel>',
    'keep a channel readable, and take no more writes',
    'channels archive dev',
  ).action((channel) => change(channel, { archived: 'true' }, 'Archived'));
  define(channels, 'unarchive <channel>', 'undo that', 'channels unarchive dev').action((channel) =>
    change(channel, { archived: 'false' }, 'Unarchived'),
  );
}
