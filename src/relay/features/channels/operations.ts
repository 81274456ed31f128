// The operations that read channels.
import { isListedFor, mayReadChannel, readableChannels } from '../../../policy/read.ts';
import type { Channel, Directory } from '../../../protocol/directory.ts';
import { channelView } from '../../core/channel-view.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';

export const isInChannelList = (directory: Directory, channel: Channel, reader: string): boolean =>
  mayReadChannel(directory, reader, channel.id) &&
  isListedFor(directory, channel, reader) &&
  !channel.hiddenBy.includes(reader) &&
  !channel.huddle?.isAudioOnly;

export const channelHandlers: OperationHandlers<`channels.${'list' | 'get'}`> = {
  'channels.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      readableChannels(directory, caller)
        .filter((channel) => isInChannelList(directory, channel, caller))
        .toSorted((a, b) => a.createdAt - b.createdAt)
        .map((channel) => channelView(directory, channel, caller)),
    ),

  'channels.get': ({ node, caller }, { channel }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      channelView(directory, findChannel(directory, caller, channel), caller),
    ),
};
