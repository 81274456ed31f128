// The operations that send, read and search messages.

import { mayReadChannel } from '../../../policy/read.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import { takeWithin } from '../../../store/sizes.ts';
import { type IngestResult, ingest } from '../../core/ingest.ts';
import { findChannel, findId } from '../../core/lookup.ts';
import { messageView } from '../../core/message-view.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { newestEvents } from '../../core/read-events.ts';
import type { Transaction } from '../../core/transaction.ts';
import { recipientsOfMessage } from '../deliveries/create.ts';
import { deliveriesOf, deliveryViews } from '../deliveries/views.ts';
import { draft } from './draft.ts';
import { findMessageIn } from './find-message.ts';

function describePublished(
  tx: Transaction,
  caller: string,
  event: NostrEvent,
  { entry, isDuplicate, warnings = [] }: IngestResult,
): Output<'publish'> {
  tx.flushLedger();
  const { id, kind } = entry?.event ?? event;
  const messageId = kind === Kind.edit || kind === Kind.deletion ? entry?.target : kind === Kind.message ? id : null;
  const deliveries = messageId ? deliveryViews(tx, deliveriesOf(tx, messageId), caller) : [];
  const channel = entry?.channel ?? null;
  if (isDuplicate && entry?.thread && channel && mayReadChannel(tx.directory, caller, channel)) {
    const recipients = recipientsOfMessage(
      tx,
      tx.member(caller),
      { channel, thread: entry.thread, parent: undefined },
      entry.event,
    );
    return { id, channel, deliveries, warnings: recipients.warnings };
  }
  return { id, channel, deliveries, warnings };
}

export const messageHandlers: OperationHandlers<'draft' | 'publish' | 'messages.get' | 'messages.list' | 'search'> = {
  draft,

  publish: ({ node, caller }, { event }) =>
    ingest(node, caller, event, (accepted, tx) =>
      tx
        ? describePublished(tx, caller, event, accepted)
        : { id: event.id, channel: null, deliveries: [], warnings: [] },
    ),

  async 'messages.get'(call, { id }) {
    const { message } = await findId(call, id);
    const [first, ...rest] = await call.node.store
      .query(call.caller, { type: 'readAcrossChannels' })
      .messages.withAllParts(message);
    if (!first) throw new WilcoError('not_found', `Message ${shortId(message)} was deleted.`);
    const { channel } = first.entry;
    if (channel === null || !mayReadChannel(call.node.store.directory, call.caller, channel)) {
      throw new WilcoError('not_found', `No message has the id ${id}.`);
    }
    return messageView(call.node, first, ...rest);
  },

  async 'messages.list'(call, { thread, limit, beforeSeq, ...input }) {
    const { node, caller } = call;
    const channel = findChannel(node.store.directory, caller, input.channel).id;
    const place = thread === undefined ? { channel } : { thread: (await findMessageIn(call, channel, thread)).thread };
    const { seq: head } = node.store.head;
    const upTo = beforeSeq ? Math.min(head, beforeSeq - 1) : head;
    const { messages, more } = await node.store
      .query(caller, { type: 'readChannel', channel })
      .messages.page(place, limit, upTo);
    return { messages: messages.map((message) => messageView(node, message)), more, head };
  },

  async search({ node, caller }, { text, channel, limit }) {
    const tags: Record<string, string[]> =
      channel === undefined ? {} : { h: [findChannel(node.store.directory, caller, channel).id] };
    const found = await newestEvents(
      node,
      caller,
      [{ kinds: [Kind.message], search: text, limit, tags }],
      node.store.head.seq,
    );
    // An edit can be much longer than the message that was found.
    const { posts, messages } = node.store.query(caller, { type: 'readAcrossChannels' });
    const sizes = await posts.sizes(found.map(({ event }) => event.id));
    const fitting = takeWithin(
      found.map((entry) => ({ entry, bytes: sizes.get(entry.event.id) ?? 0 })),
      limits.historyBytes,
    );
    return (await messages.withEdits(fitting.map(({ entry }) => entry))).map((message) => messageView(node, message));
  },
};
