// The operations that read channels.
import { isListedFor, readableChannels } from '../../../policy/read.ts';
import { channelView } from '../../core/channel-view.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';

export const channelHandlers: OperationHandlers<`channels.${'list' | 'get'}`> = {
  'channels.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      readableChannels(directory, caller)
        .filter((channel) => isListedFor(directory, channel, caller))
        .filter(({ hiddenBy, huddle }) => !hiddenBy.includes(caller) && !huddle?.isAudioOnly)
        .toSorted((a, b) => a.createdAt - b.createdAt)
        .map((channel) => channelView(directory, channel, caller)),
    ),

  'channels.get': ({ node, caller }, { channel }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      channelView(directory, findChannel(directory, caller, channel), caller),
    ),
};
