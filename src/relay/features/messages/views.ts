// Builds posts, which are messages with their reactions, replies and answers, in a fixed number of queries.

import { mayReadChannel } from '../../../policy/read.ts';
import { namesOf } from '../../../protocol/display-names.ts';
import { tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { Post } from '../../../protocol/operations/posts.ts';
import type { MessageView } from '../../../protocol/shapes.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Replies } from '../../../store/post-queries.ts';
import type { Queries } from '../../core/gated-store.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Call } from '../../core/operation.ts';
import type { MeasuredPost } from './measure.ts';

const idOf = ({ event }: LogEntry): string => event.id;

/** Each message with its later parts and its latest edits. */
async function loadFullMessages(
  node: RelayNode,
  { posts, messages }: Queries,
  firstParts: LogEntry[],
): Promise<MessageView[]> {
  const [revised, parts] = await Promise.all([
    messages.withEdits(firstParts),
    posts.about(firstParts.map(idOf), Kind.message).then((later) => messages.withEdits(later)),
  ]);
  return revised.map((first) =>
    messageView(node, first, ...parts.filter(({ entry }) => entry.target === idOf(first.entry))),
  );
}

async function loadAnswers({ node, caller: viewer }: Call, posts: MeasuredPost[]): Promise<Map<string, MessageView[]>> {
  const { store } = node;
  // An answer may be in a Solo chat.
  const queries = store.query(viewer, { type: 'readAcrossChannels' });
  const found = await queries.posts.byIds([...new Set(posts.flatMap(({ answers }) => answers))]);
  const readable = found.filter(
    ({ erased, channel }) => !erased && channel !== null && mayReadChannel(store.directory, viewer, channel),
  );
  const answers = await loadFullMessages(
    node,
    queries,
    readable.toSorted((a, b) => a.seq - b.seq),
  );
  return new Map(posts.map((post) => [post.id, answers.filter(({ id }) => post.answers.includes(id))]));
}

function reactionViews({ store, pubkey: relay }: RelayNode, viewer: string, reactions: LogEntry[]): Post['reactions'] {
  const byEmoji = new Map<string, { from: string[]; mine: string | null }>();
  for (const { event } of reactions) {
    const [{ content: emoji, id }, pubkey] = [event, store.directory.accountOf(authorOf(event, relay))];
    const view = byEmoji.get(emoji) ?? { from: [], mine: null };
    view.from.push(pubkey);
    byEmoji.set(emoji, pubkey === viewer ? { ...view, mine: id } : view);
  }
  return [...byEmoji].map(([emoji, { from, mine }]) => ({ emoji, ...namesOf(store.directory, { from }), mine }));
}

/** Counts replies by account. The relay signs a workflow's replies, but they count for the workflow's author. */
async function countReplies(
  { store, pubkey: relay }: RelayNode,
  { posts }: Queries,
  roots: string[],
): Promise<Replies[]> {
  const byKey = await posts.replies(roots);
  const signed = await posts.repliesBy(
    relay,
    byKey.flatMap(({ pubkey, thread }) => (pubkey === relay ? thread : [])),
  );
  const byWorkflow = signed.flatMap(({ event, thread, seq, storedAt }) =>
    thread === null ? [] : { thread, pubkey: authorOf(event, relay), count: 1, lastSeq: seq, lastAt: storedAt },
  );
  const all = new Map<string, Replies>();
  for (const it of [...byKey.filter(({ pubkey }) => pubkey !== relay), ...byWorkflow]) {
    const [{ thread }, pubkey] = [it, store.directory.accountOf(it.pubkey)];
    const { count = 0, lastSeq = 0, lastAt = 0 } = all.get(thread + pubkey) ?? {};
    const last = { lastSeq: Math.max(lastSeq, it.lastSeq), lastAt: Math.max(lastAt, it.lastAt) };
    all.set(thread + pubkey, { thread, pubkey, count: count + it.count, ...last });
  }
  return [...all.values()];
}

function repliesView(node: RelayNode, perAuthor: Replies[]): Post['replies'] {
  if (perAuthor.length === 0) return null;
  const members = perAuthor.filter(({ pubkey }) => pubkey !== node.pubkey).toSorted((a, b) => b.lastSeq - a.lastSeq);
  return {
    count: members.reduce((sum, { count }) => sum + count, 0),
    notices: perAuthor.find(({ pubkey }) => pubkey === node.pubkey)?.count ?? 0,
    ...namesOf(node.store.directory, { from: members.map(({ pubkey }) => pubkey) }),
    lastAt: members[0]?.lastAt ?? 0,
    lastSeq: members[0]?.lastSeq ?? 0,
  };
}

/** Oldest first, and without deleted messages. A deleted root that has replies keeps only those and its position. */
export async function postViews(call: Call, queries: Queries, posts: MeasuredPost[]): Promise<Post[]> {
  const { node, caller: viewer } = call;
  const entries = await queries.posts.shown(posts.map(({ id }) => id));
  const live = entries.filter(({ erased }) => !erased);
  const rootsOf = (some: LogEntry[]): string[] => some.filter(({ depth }) => depth === 0).map(idOf);
  const [messages, reactions, replies, answers] = await Promise.all([
    loadFullMessages(node, queries, live),
    queries.posts.about(live.map(idOf), Kind.reaction),
    countReplies(node, queries, rootsOf(entries)),
    loadAnswers(
      call,
      posts.filter(({ id }) => live.some((entry) => idOf(entry) === id)),
    ),
  ]);
  const messagesById = new Map(messages.map((message) => [message.id, message]));
  return entries.map((entry) => ({
    ...(messagesById.get(idOf(entry)) ?? messageView(node, { entry, edit: undefined })),
    deleted: entry.erased,
    fix: (entry.event.pubkey === node.pubkey && tagValue(entry.event, 'fix')) || null,
    reactions: reactionViews(
      node,
      viewer,
      reactions.filter(({ target }) => target === idOf(entry)),
    ),
    replies: repliesView(
      node,
      replies.filter(({ thread }) => thread === idOf(entry)),
    ),
    answers: answers.get(idOf(entry)) ?? [],
  }));
}
