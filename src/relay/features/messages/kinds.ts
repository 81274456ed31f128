// Handles a new message: finds its thread, stores it and creates its deliveries.

import { findWorkForMessage, type MessageWork } from '../../../ledger/answers.ts';
import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { fyiRecipients } from '../../../policy/recipients.ts';
import { checkDmHasReader } from '../../../policy/removed-members.ts';
import { threadCommandIn } from '../../../protocol/control.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMessageTags, readReply } from '../../../protocol/message-tags.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import { channelOf, type HandlerResult, type IncomingEvent, type KindHandlers } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { runThreadCommand } from '../commands/thread-commands.ts';
import { applyAnswer } from '../deliveries/answers.ts';
import { createDeliveries, recipientsOfMessage } from '../deliveries/create.ts';
import { postThreadNotice } from '../deliveries/notices.ts';
import { attachFiles } from '../files/attachments.ts';
import { triggerWorkflows } from '../workflows/triggers.ts';

interface ThreadPosition extends Place {
  depth: number;
  parent: LogEntry | undefined;
}

/** A deleted message can still be replied to, because an answer may already have been on its way. */
function findThreadPosition(tx: Transaction, event: NostrEvent, channel: string): ThreadPosition {
  const reply = readReply(event);
  if (!reply) return { channel, thread: event.id, depth: 0, parent: undefined };
  const parent = tx.data.events.get(reply.parent);
  if (!parent?.thread || parent.channel !== channel) throw new Refusal('invalid', 'reply parent not found');
  if (reply.root !== undefined && reply.root !== parent.thread)
    throw new Refusal('invalid', 'root tag does not match thread ancestry');
  // An answer is never refused because its question is too deep in the thread.
  if (parent.depth >= limits.threadDepth && tagValue(event, 'answer') === undefined) {
    throw new Refusal(
      'invalid',
      `a thread is at most ${limits.threadDepth} replies deep`,
      "Reply to the thread's first message instead.",
    );
  }
  return { channel, thread: parent.thread, depth: parent.depth + 1, parent };
}

/** For a later part of a long answer, finds the first part, whose id identifies the answer. */
function findFirstPart(tx: Transaction, event: NostrEvent, channel: string): LogEntry | undefined {
  const { part } = readMessageTags(event);
  if (!part || part.index === 1) return undefined;
  const first = part.first ? tx.data.events.get(part.first) : undefined;
  if (
    first?.event.pubkey === event.pubkey &&
    first.channel === channel &&
    readMessageTags(first.event).part?.index === 1
  )
    return first;
  throw new Refusal('invalid', 'the first part of this answer was not found');
}

/** An answer is loaded whole, so it has few parts, and each of them once. */
function claimPartAddress(tx: Transaction, first: LogEntry, index = 0): string {
  if (index > limits.answerParts) throw new Refusal('invalid', `an answer has at most ${limits.answerParts} parts`);
  const address = digest(`part:${first.event.id}:${index}`);
  if (tx.data.events.where('address', address).length > 0)
    throw new Refusal('duplicate', `this answer already has a part ${index}`);
  return address;
}

/** Creates a message's deliveries. Mentioning the asker in an answer does not create a new ask for them. */
function deliverMessage(
  tx: Transaction,
  author: Member,
  entry: LogEntry & { channel: string },
  recipients: Member[],
  { answers, cause, turn }: MessageWork,
): void {
  const isAgent = (pubkey: string): boolean => tx.ledger.store.isAgent(pubkey);
  const asksFrom = (pubkey: string): Delivery[] => answers.filter(({ from }) => from === pubkey);
  const options = { author, message: entry, source: entry, cause };
  // An agent that asked gets the answer as the result of its ask instead.
  createDeliveries(
    tx,
    recipients.filter(({ pubkey }) => isAgent(pubkey) && !asksFrom(pubkey).some(({ awaited }) => awaited)),
    options,
  );
  // A person's inbox gets the answer, but not the progress messages before it.
  const isProgress = ({ id }: Delivery): boolean => tx.ledger.outstanding(id, turn).length > 0;
  createDeliveries(
    tx,
    recipients.filter(({ pubkey }) => !isAgent(pubkey) && !asksFrom(pubkey).some(isProgress)),
    options,
  );
  const involved = [author.pubkey, ...recipients.map(({ pubkey }) => pubkey), ...answers.map(({ from }) => from)];
  createDeliveries(tx, fyiRecipients(tx.directory, tx.channel(entry.channel), involved), options, 'fyi');
}

function postMessage({ tx, event, actor, saveEvent, retriedAsk }: IncomingEvent, channel: string): HandlerResult {
  const refusal = checkDmHasReader(tx.directory, tx.channel(channel));
  if (refusal) throw refusal;
  const author = tx.member(actor);
  const marks = readMessageTags(event);
  const position = findThreadPosition(tx, event, channel);
  const first = findFirstPart(tx, event, channel);
  const work = findWorkForMessage(tx, author, { ...marks, answers: retriedAsk ?? marks.answers }, position);
  const asPart = first && { target: first.event.id, address: claimPartAddress(tx, first, marks.part?.index) };
  const entry = saveEvent({ channel, thread: position.thread, depth: position.depth, ...asPart });
  tx.data.index(entry.seq, searchText(event));
  attachFiles(tx.data, entry, channel);
  const isLast = !marks.part || marks.part.index === marks.part.count;
  if (first) {
    if (isLast) applyAnswer(tx, work, { ...first, channel });
    return { continuesWork: true };
  }

  // A split may fall inside a code block, so a message in parts mentions only by its tags.
  const { mentioned, unmentioned, warnings, missed } = recipientsOfMessage(
    tx,
    author,
    position,
    marks.part ? { ...event, content: '' } : event,
  );
  const recipients = [...mentioned, ...unmentioned];
  const agents = recipients.filter((member) => member.type === 'agent');
  const command = author.type === 'person' && agents.length > 0 ? threadCommandIn(event.content) : null;
  if (command) {
    runThreadCommand(tx, author.pubkey, agents, command, { ...position, isReply: position.parent !== undefined });
    return { warnings, continuesWork: true };
  }
  const message = { ...entry, channel };
  deliverMessage(tx, author, message, recipients, work);
  if (isLast) applyAnswer(tx, work, message);
  triggerWorkflows(tx, 'message_posted', entry, () => ({ ...work, thread: position.thread }));
  // Nobody reads the relay's reply to an agent's final message, so the warnings are posted in the thread.
  if (author.type === 'agent' && missed.length > 0)
    postThreadNotice(tx, position, { code: 'unreached', text: missed.join(' '), tags: [] });
  return { warnings, continuesWork: work.answers.length > 0 || work.cause !== undefined };
}

export const messageKinds: KindHandlers = {
  [Kind.message]: (incoming) => {
    const channel = channelOf(incoming.event);
    return { act: { type: 'post', channel }, apply: () => postMessage(incoming, channel) };
  },
};
