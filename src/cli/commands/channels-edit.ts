// The commands that set a channel's topic, and archive or unarchive the channel.
import type { Command } from 'commander';
import * as templates from '../../protocol/templates.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { channelLabel } from '../text/messages.ts';

async function updateChannel(channel: string, changes: Record<string, string>, summary: string): Promise<void> {
  const wilco = connect();
  const { id } = await wilco.call('channels.get', { channel });
  await wilco.publish(templates.editChannel(id, changes));
  show(await wilco.call('channels.get', { channel: id }), (changed) => `${summary} ${channelLabel(changed)}.`);
}

export function registerChannelEdits(channels: Command): void {
  define(channels, 'topic <channel> <text>', "set a channel's topic", 'channels topic dev "Release on Friday"').action(
    (channel, topic) => updateChannel(channel, { topic }, 'Set the topic of'),
  );
  define(channels, 'archive <channel>', 'make a channel read-only', 'channels archive dev').action((channel) =>
    updateChannel(channel, { archived: 'true' }, 'Archived'),
  );
  define(channels, 'unarchive <channel>', 'make an archived channel writable again', 'channels unarchive dev').action(
    (channel) => updateChannel(channel, { archived: 'false' }, 'Unarchived'),
  );
}
