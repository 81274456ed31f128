// Resolves a message's channel and mentions into tags, and previews what would happen to each recipient.
import type { MessagePlace } from '../../../ledger/answers.ts';
import { inheritedCause } from '../../../ledger/inference.ts';
import { outsiderWarning, type Recipients } from '../../../policy/recipients.ts';
import { isSolo, type Member } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { encodeMessageTags, threadTags } from '../../../protocol/message-tags.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import type { QueueFront } from '../../../store/delivery-queries.ts';
import { channelView } from '../../core/channel-view.ts';
import { findChannel } from '../../core/lookup.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { checkSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createDeliveries, findInterruptibleTurns, recipientsOfMessage } from '../deliveries/create.ts';
import { deliveryView } from '../deliveries/views.ts';
import { findMessageIn } from './find-message.ts';

/** The placeholder id of a message that has not been sent yet. */
const DRAFT_ID = '0'.repeat(64);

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

async function findRecipients(
  { node: { store }, caller }: Call,
  place: MessagePlace,
  message: Parameters<typeof recipientsOfMessage>[3],
): Promise<Recipients> {
  const act = { type: 'readChannel', channel: place.channel } as const;
  const channel = store.directory.channel(place.channel);
  // Outside a Solo chat, only the asks in its own thread decide whom a reply is meant for.
  const asks =
    place.parent && channel && !isSolo(channel) && (await store.query(caller, act).deliveries.askedInThread(place));
  return store.read(caller, act, (tx) => {
    if (asks) tx.data.deliveries.fill('asked_in', [place.channel], asks);
    return recipientsOfMessage(tx, tx.member(caller), place, message);
  });
}

/** A read has no cache, so it would load each agent's whole queue. Its front gives the same preview. */
async function loadQueueFronts(
  { node, caller }: Call,
  recipients: Member[],
  { channel, thread }: MessagePlace,
): Promise<Map<string, QueueFront>> {
  const { deliveries } = node.store.query(caller, { type: 'readChannel', channel });
  const involved = recipients.length > 0 ? [caller, ...recipients.map(({ pubkey }) => pubkey)] : [];
  const agents = involved.filter((pubkey) => node.store.directory.agent(pubkey));
  return new Map(await Promise.all(agents.map(async (it) => [it, await deliveries.frontOfQueue(it, thread)] as const)));
}

export const draft: OperationHandlers<'draft'>['draft'] = async (call, { text, aside, now, ...input }) => {
  const { node, caller } = call;
  // A host drafts a long answer in one piece, before it splits the answer into parts.
  if (call.host === null) checkSize({ content: text, tags: [] });
  const channel = findChannel(node.store.directory, caller, input.channel);
  const replyTo = input.replyTo ?? (now ? await findThreadToCorrect(call, channel.id, text) : undefined);
  const parent = replyTo === undefined ? undefined : await findMessageIn(call, channel.id, replyTo);
  const place = { channel: channel.id, thread: parent?.thread ?? DRAFT_ID };
  const tags = encodeMessageTags({ aside });
  const { mentioned, unmentioned, outsiders, warnings } = await findRecipients(
    call,
    { ...place, parent },
    { content: text, tags },
  );
  const recipients = [...mentioned, ...unmentioned];
  const fronts = await loadQueueFronts(call, recipients, { ...place, parent });

  // This runs the real ledger and discards its changes, so the preview cannot differ from a real send.
  return node.store.read(caller, { type: 'readChannel', channel: channel.id }, (tx): Output<'draft'> => {
    for (const [agent, { front }] of fronts) tx.data.deliveries.fill('open_to', [agent], front);
    const author = tx.member(caller);
    const event = { ...tx.unsignedEvent({ kind: Kind.message, tags, content: '' }), id: DRAFT_ID };
    const hasCause = author.type === 'agent' && recipients.length > 0;
    const cause = hasCause ? inheritedCause(tx.ledger, caller, place) : undefined;
    const deliveries = createDeliveries(tx, recipients, {
      author,
      message: { event, ...place },
      source: { event, seq: tx.data.head + 1 },
      cause,
      queues: fronts,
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
};
