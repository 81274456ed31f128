// The operations that page through a conversation's posts, and list what has changed in them.
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Outline, PostLocation } from '../../../store/post-queries.ts';
import { takeWithin, totalBytes } from '../../../store/sizes.ts';
import type { Queries } from '../../core/gated-store.ts';
import { findChannel } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { retentionHint } from '../../core/retention.ts';
import { measurePosts } from './measure.ts';
import { postViews } from './views.ts';

const MAX_CHANGES = 200;

/** A thread is read by its root's id alone, so the root must be in the channel that the gate has checked. */
export async function findPlace(
  { node: { store }, caller }: Call,
  { channel: typed, thread }: PostLocation,
): Promise<PostLocation> {
  const channel = findChannel(store.directory, caller, typed).id;
  if (thread === undefined) return { channel };
  const [root] = await store.query(caller, { type: 'readChannel', channel }).posts.byIds([thread]);
  if (root?.channel === channel && root.thread === thread) return { channel, thread };
  const hint = await store.readAsRelay((tx) => retentionHint(tx, 'messages'));
  throw new WilcoError('not_found', `No thread in this channel begins with the message ${shortId(thread)}.${hint}`);
}

const parentOf = ({ id, target, thread }: Outline): string[] =>
  target ? [target] : thread && thread !== id ? [thread] : [];

/** Each event, followed by all that it refers to: a deletion to a reaction, that to its message, that to its root. */
async function withReferences(queries: Queries, events: Outline[]): Promise<Outline[][]> {
  const found = new Map<string, Outline>();
  for (let added = events; added.length > 0; ) {
    for (const event of added) found.set(event.id, event);
    added = await queries.posts.outlines([...new Set(added.flatMap(parentOf))].filter((id) => !found.has(id)));
  }
  const chainOf = (event: Outline): Outline[] => [
    event,
    ...parentOf(event)
      .flatMap((id) => found.get(id) ?? [])
      .flatMap(chainOf),
  ];
  return events.map(chainOf);
}

export const postHandlers: OperationHandlers<`posts.${'list' | 'changes'}`> = {
  async 'posts.list'(call, { around, before, after, ...input }) {
    const { store } = call.node;
    const place = await findPlace(call, input);
    const queries = store.query(call.caller, { type: 'readChannel', channel: place.channel });
    const { seq: head } = store.head;
    const [older, later] = await Promise.all([
      queries.posts.upTo(place, Math.min(around ?? head, head), before + 1),
      queries.posts.after(place, around ?? head, after + 1),
    ]);
    const newer = later.filter(({ seq }) => seq <= head);
    const candidates = [older.slice(0, before), newer.slice(0, after)];
    const [upTo = [], following = []] = await Promise.all(candidates.map((side) => measurePosts(call, side)));
    // Each side gets half, and also what the other side does not need.
    const first = takeWithin(upTo, limits.postsBytes - Math.min(totalBytes(following), limits.postsBytes / 2));
    const second = takeWithin(following, limits.postsBytes - totalBytes(first));
    const posts = await postViews(call, queries, [...first, ...second]);
    return { posts, hasOlder: older.length > first.length, hasNewer: newer.length > second.length, head };
  },

  async 'posts.changes'(call, { afterSeq, ...input }) {
    const { store } = call.node;
    const { channel, thread } = await findPlace(call, input);
    const queries = store.query(call.caller, { type: 'readChannel', channel });
    const { seq: head } = store.head;
    const changes = await queries.posts.changes(channel, afterSeq, head, MAX_CHANGES);
    const isInPlace = (it: Outline): boolean => it.target === null && it.thread === (thread ?? it.id);
    const touched = (await withReferences(queries, changes)).map((chain) => chain.filter(isInPlace));
    const measured = await measurePosts(call, [...new Map(touched.flat().map((post) => [post.id, post])).values()]);
    // A post counts for the first change that touches it.
    const uncounted = new Map(measured.map((post) => [post.id, post]));
    const sized = changes.map(({ seq }, index) => {
      const posts = (touched[index] ?? []).flatMap(({ id }) => uncounted.get(id) ?? []);
      for (const { id } of posts) uncounted.delete(id);
      return { seq, posts, bytes: totalBytes(posts) };
    });
    const page = takeWithin(sized, limits.postsBytes);
    const changed = page.flatMap(({ posts }) => posts);
    const posts = await postViews(call, queries, changed);
    const more = page.length < changes.length || page.length === MAX_CHANGES;
    return {
      posts,
      deleted: changed
        .toSorted((a, b) => a.seq - b.seq)
        .flatMap(({ id }) => (posts.some((post) => post.id === id) ? [] : id)),
      head: more ? (page.at(-1)?.seq ?? head) : head,
      more,
    };
  },
};
