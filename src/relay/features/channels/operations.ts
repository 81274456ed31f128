// The operations that read channels.
import { channelView } from '../../core/channel-view.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { listChannels } from './list.ts';

export const channelHandlers: OperationHandlers<`channels.${'list' | 'get'}`> = {
  'channels.list': ({ node, caller }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      listChannels(directory, caller).views.map(({ createdAt: _, ...view }) => view),
    ),

  'channels.get': ({ node, caller }, { channel }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      channelView(directory, findChannel(directory, caller, channel), caller),
    ),
};
