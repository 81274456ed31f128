// What each person has read. A read position is a sequence number, for a channel's top level or for one thread.
import type { Delivery } from '../../../ledger/delivery.ts';
import { isAckedByReading } from '../../../ledger/steering.ts';
import { readableChannels } from '../../../policy/read.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { MAX_UNREAD, type Unread } from '../../../protocol/operations/posts.ts';
import type { PostLocation } from '../../../store/post-queries.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { findPlace } from './posts.ts';

/** A reader follows a thread while any of their most recent events, up to this many, is in it. */
const FOLLOWED_EVENTS = 200;

const positionId = (reader: string, { channel, thread }: PostLocation): string => `${reader}:${thread ?? channel}`;

const readPosition = (data: UnitOfWork, reader: string, place: PostLocation): number | undefined =>
  data.readPositions.get(positionId(reader, place))?.seq;

const placeOf = ({ channel, thread, message }: Delivery): PostLocation =>
  thread === message ? { channel } : { channel, thread };

/** The followed threads in which someone else has replied since the reader last wrote. */
async function findRepliedThreads({ node, caller }: Call): Promise<Array<PostLocation & { seq: number }>> {
  const { posts } = node.store.query(caller, { type: 'readOwn' });
  const own = new Map<string, { channel: string; seq: number }>();
  const { directory } = node.store;
  const recent = await posts.recentBy(directory.keysOf(caller).all, FOLLOWED_EVENTS);
  for (const { channel, thread, seq } of recent) {
    if (channel && thread && seq > (own.get(thread)?.seq ?? 0)) own.set(thread, { channel, seq });
  }
  return (await posts.replies([...own.keys()])).flatMap(({ thread, pubkey, lastSeq: seq }) => {
    const mine = own.get(thread);
    return mine && seq > mine.seq && pubkey !== node.pubkey ? [{ channel: mine.channel, thread, seq }] : [];
  });
}

function threadsOf(mentions: PostLocation[], replies: PostLocation[]): Unread['threads'] {
  const ids = new Set([...mentions, ...replies].flatMap(({ thread }) => thread ?? []));
  return [...ids].map((id) => ({ id, mentions: mentions.filter(({ thread }) => thread === id).length }));
}

export const unreadHandlers: OperationHandlers<`unread.${'list' | 'mark'}`> = {
  async 'unread.list'(call) {
    const { store } = call.node;
    const { caller } = call;
    const replied = await findRepliedThreads(call);
    const summaries = await store.read(caller, { type: 'readOwn' }, ({ data }) => {
      const isUnread = (place: PostLocation & { seq: number }): boolean =>
        place.seq > (readPosition(data, caller, place) ?? 0);
      const open = data.deliveries.where('open_to', caller).map((it) => ({ ...placeOf(it), seq: it.seq }));
      const [allMentions, allReplies] = [open.filter(isUnread), replied.filter(isUnread)];
      return readableChannels(data.directory, caller).flatMap(({ id: channel, members }) => {
        const isHere = (place: PostLocation): boolean => place.channel === channel;
        const mentions = allMentions.filter(isHere);
        if (!(caller in members) && mentions.length === 0) return [];
        const readUpTo = readPosition(data, caller, { channel }) ?? null;
        return {
          channel,
          readUpTo,
          mentions: mentions.length,
          threads: threadsOf(mentions, allReplies.filter(isHere)),
        };
      });
    });
    const { posts } = store.query(caller, { type: 'readAcrossChannels' });
    return Promise.all(
      summaries.map(async (summary) => {
        const authors = await posts.authorsAfter(summary.channel, summary.readUpTo ?? 0, MAX_UNREAD);
        // A script may ask all day, and its asks are not written for people.
        const isNews = (author: string): boolean =>
          store.directory.accountOf(author) !== caller && !store.directory.token(author);
        return { ...summary, unread: authors.filter(isNews).length };
      }),
    );
  },

  async 'unread.mark'(call, { upTo, back, ...input }) {
    const { node, caller } = call;
    const place = await findPlace(call, input);
    const id = positionId(caller, place);
    return node.store.write(caller, { type: 'markRead' }, (tx) => {
      const { data, ledger } = tx;
      const seq = Math.max(Math.min(upTo, data.head), back ? 0 : (readPosition(data, caller, place) ?? 0));
      data.readPositions.put({ id, seq });
      for (const open of ledger.store.openTo(caller)) {
        const isRead = open.seq <= seq && positionId(caller, placeOf(open)) === id;
        if (isRead && isAckedByReading(open)) ledger.apply(open.id, { type: 'ack' });
      }
      const hint = tx.unsignedEvent({ kind: Kind.readHint, tags: [['p', caller]], content: `${id}:${seq}` });
      data.hint({ event: hint, channel: null, audience: caller });
      return {};
    });
  },
};
