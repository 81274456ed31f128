// The operation that lists the huddles in progress.
import { isListedFor, mayReadChannel } from '../../../policy/read.ts';
import { channelView } from '../../core/channel-view.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';

export const huddleHandlers: OperationHandlers<'huddles.list'> = {
  'huddles.list': ({ node, caller }, { channel }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) => {
      const named = channel === undefined ? undefined : findChannel(directory, caller, channel);
      return directory.huddles().flatMap(({ id, creator, huddle }) => {
        const parent = directory.channel(huddle.parent);
        if (!parent || !mayReadChannel(directory, caller, parent.id)) return [];
        if (named ? named.id !== parent.id : !isListedFor(directory, parent, caller)) return [];
        return {
          id,
          channel: parent.id,
          channelName: channelView(directory, parent, caller).name,
          starter: directory.nameOf(creator),
          startedAt: huddle.startedAt,
          members: Object.keys(huddle.seats).map((pubkey) => directory.nameOf(pubkey)),
        };
      });
    }),
};
