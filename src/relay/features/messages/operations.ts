// The operations that draft, send, read and search messages.

import { inheritedCause } from '../../../ledger/inference.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { outsiderWarning } from '../../../policy/recipients.ts';
import type { Member } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { encodeMessageTags, threadTags } from '../../../protocol/message-tags.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { takeWithin } from '../../../store/sizes.ts';
import { channelView } from '../../core/channel-view.ts';
import { type IngestResult, ingest } from '../../core/ingest.ts';
import { findChannel, findId } from '../../core/lookup.ts';
import { messageView } from '../../core/message-view.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { newestEvents } from '../../core/read-events.ts';
import { checkSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createDeliveries, findInterruptibleTurns, recipientsOfMessage } from '../deliveries/create.ts';
import { deliveriesOf, deliveryView, deliveryViews } from '../deliveries/views.ts';

/** The placeholder id of a message that has not been sent yet. */
const DRAFT_ID = '0'.repeat(64);

async function findMessageIn(call: Call, channel: string, typed: string): Promise<LogEntry & { thread: string }> {
  const [entry] = await call.node.store
    .query(call.caller, { type: 'readChannel', channel })
    .log.byIds([(await findId(call, typed)).message]);
  if (entry?.thread && entry.channel === channel) return { ...entry, thread: entry.thread };
  const { directory } = call.node.store;
  const other = entry?.channel ? directory.channel(entry.channel) : undefined;
  const where = other
    ? `is in ${other.type === 'dm' ? '' : '#'}${channelView(directory, other, call.caller).name}`
    : 'is elsewhere';
  throw new WilcoError('user_error', `Message ${typed} ${where}. Use that channel instead.`);
}

/** The thread of the turn that a correction is meant for: that of a recipient who is working in this channel. */
const findThreadToCorrect = ({ node, caller }: Call, channel: string, text: string): Promise<string | undefined> =>
  node.store.read(caller, { type: 'readChannel', channel }, (tx) => {
    const author = tx.member(caller);
    const { mentioned, unmentioned } = recipientsOfMessage(
      tx,
      author,
      { channel, thread: DRAFT_ID, parent: undefined },
      { content: text, tags: [] },
    );
    return [...mentioned, ...unmentioned]
      .flatMap(({ pubkey }) => findInterruptibleTurns(tx, author, pubkey, channel))
      .at(-1)?.session.thread;
  });

const memberRef = (
  { directory }: Transaction,
  { name, pubkey, type }: Member,
): Pick<Member, 'name' | 'pubkey' | 'type'> => ({ name, pubkey: directory.currentKey(pubkey), type });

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
  async draft(call, { text, aside, now, ...input }) {
    const { node, caller } = call;
    // A host drafts a long answer in one piece, before it splits the answer into parts.
    if (call.host === null) checkSize({ content: text, tags: [] });
    const channel = findChannel(node.store.directory, caller, input.channel);
    const replyTo = input.replyTo ?? (now ? await findThreadToCorrect(call, channel.id, text) : undefined);
    const parent = replyTo === undefined ? undefined : await findMessageIn(call, channel.id, replyTo);

    // This runs the real ledger and discards its changes, so the preview cannot differ from a real send.
    return node.store.read(caller, { type: 'readChannel', channel: channel.id }, (tx) => {
      const author = tx.member(caller);
      const place = { channel: channel.id, thread: parent?.thread ?? DRAFT_ID };
      const event = {
        ...tx.unsignedEvent({ kind: Kind.message, tags: encodeMessageTags({ aside }), content: '' }),
        id: DRAFT_ID,
      };
      const { mentioned, unmentioned, outsiders, warnings } = recipientsOfMessage(
        tx,
        author,
        { ...place, parent },
        { ...event, content: text },
      );
      const recipients = [...mentioned, ...unmentioned];
      const hasCause = author.type === 'agent' && recipients.length > 0;
      const cause = hasCause ? inheritedCause(tx.ledger, caller, place) : undefined;
      const deliveries = createDeliveries(tx, recipients, {
        author,
        message: { event, ...place },
        source: { event, seq: tx.data.head + 1 },
        cause,
      });
      // Past the depth limit, a reply goes to the thread's root.
      const reply = parent && {
        root: parent.thread,
        parent: parent.depth < limits.threadDepth ? parent.event.id : parent.thread,
      };
      return {
        channel: channelView(tx.directory, channel, caller),
        tags: [
          ['h', channel.id],
          ...(reply ? threadTags(reply) : []),
          ...recipients.map(({ pubkey }) => ['p', tx.directory.currentKey(pubkey)]),
        ],
        recipients: deliveries.map((delivery) => ({
          ...memberRef(tx, tx.member(delivery.to)),
          mentioned: mentioned.some(({ pubkey }) => pubkey === delivery.to),
          state: delivery.state,
          reason: delivery.reason,
          circumstances: deliveryView(tx, delivery, caller).circumstances,
        })),
        outsiders: outsiders.map((member) => ({ ...memberRef(tx, member), warning: outsiderWarning(member) })),
        warnings,
      };
    });
  },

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
