// What each person has read. A read position is a sequence number, for a channel's top level or for one thread.
import { type Delivery, sortBySeq } from '../../../ledger/delivery.ts';
import { isAckedByReading } from '../../../ledger/steering.ts';
import { readableChannels } from '../../../policy/read.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { PostLocation } from '../../../store/post-queries.ts';
import { recipientChannelKey } from '../../../store/records.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { findPlace } from './posts.ts';
import {
  loadFollowedThreads,
  loadPostCounter,
  loadUnreadSummaries,
  positionId,
  readPosition,
} from './unread-counts.ts';

const placeOf = ({ channel, thread, message }: Delivery): PostLocation =>
  thread === message ? { channel } : { channel, thread };

export const unreadHandlers: OperationHandlers<`unread.${'list' | 'mark'}`> = {
  async 'unread.list'({ node, caller }) {
    const channels = await node.store.read(caller, { type: 'readAcrossChannels' }, ({ directory }) =>
      readableChannels(directory, caller).map(({ id }) => id),
    );
    const summaries = await loadUnreadSummaries(node, caller, channels, await loadFollowedThreads(node, caller));
    const withCount = await loadPostCounter(node, summaries);
    return summaries.map((summary) => withCount(caller, summary));
  },

  async 'unread.mark'(call, { upTo, back, ...input }) {
    const { node, caller } = call;
    const place = await findPlace(call, input);
    const id = positionId(caller, place);
    return node.store.write(caller, { type: 'markRead' }, (tx) => {
      const { data, ledger } = tx;
      const seq = Math.max(Math.min(upTo, data.head), back ? 0 : (readPosition(data, caller, place) ?? 0));
      data.readPositions.put({ id, seq });
      const here = place.thread
        ? ledger.store.openInThread(caller, place.thread)
        : sortBySeq(data.deliveries.where('open_in', recipientChannelKey(caller, place)));
      for (const open of here) {
        const isRead = open.seq <= seq && positionId(caller, placeOf(open)) === id;
        if (isRead && isAckedByReading(open)) ledger.apply(open.id, { type: 'ack' });
      }
      const hint = tx.unsignedEvent({ kind: Kind.readHint, tags: [['p', caller]], content: `${id}:${seq}` });
      data.hint({ event: hint, channel: null, audience: caller });
      return {};
    });
  },
};
