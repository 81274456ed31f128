// The operations that page through a conversation's posts, and list what has changed in them.
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { PostLocation } from '../../../store/post-queries.ts';
import type { Queries } from '../../core/gated-store.ts';
import { findChannel } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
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
  throw new WilcoError('not_found', `No thread in this channel begins with the message ${shortId(thread)}.`);
}

/** Loads these events and all that they refer to: a deletion to a reaction, that to its message, that to its root. */
async function loadWithReferences(queries: Queries, ids: string[]): Promise<LogEntry[]> {
  const found = new Map<string, LogEntry>();
  for (let wanted = ids; wanted.length > 0; ) {
    const entries = await queries.posts.byIds([...new Set(wanted)]);
    for (const entry of entries) found.set(entry.event.id, entry);
    wanted = entries.flatMap(({ target, thread }) => target ?? thread ?? []).filter((id) => !found.has(id));
  }
  return [...found.values()].toSorted((a, b) => a.seq - b.seq);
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
    const page = [...older.slice(0, before).reverse(), ...newer.slice(0, after)];
    const posts = await postViews(call, queries, page);
    return { posts, hasOlder: older.length > before, hasNewer: newer.length > after, head };
  },

  async 'posts.changes'(call, { afterSeq, ...input }) {
    const { store } = call.node;
    const { channel, thread } = await findPlace(call, input);
    const queries = store.query(call.caller, { type: 'readChannel', channel });
    const { seq: head } = store.head;
    const changes = await queries.posts.changes(channel, afterSeq, head, MAX_CHANGES);
    const related = await loadWithReferences(
      queries,
      changes.map(({ id }) => id),
    );
    const inPlace = related.filter((entry) => entry.target === null && entry.thread === (thread ?? entry.event.id));
    const erased = inPlace.flatMap(({ erased, event }) => (erased ? event.id : []));
    const stillShown = new Set((await queries.posts.shown(erased)).map(({ event }) => event.id));
    const lastOfPage = changes[MAX_CHANGES - 1];
    return {
      posts: await postViews(
        call,
        queries,
        inPlace.filter(({ erased, event }) => !erased || stillShown.has(event.id)),
      ),
      deleted: erased.filter((id) => !stillShown.has(id)),
      head: lastOfPage?.seq ?? head,
      more: lastOfPage !== undefined,
    };
  },
};
