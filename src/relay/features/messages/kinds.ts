// Chat messages: where each belongs, and its deliveries.

import { type Work, workBehind } from '../../../ledger/answers.ts';
import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { bystanders } from '../../../policy/recipients.ts';
import { threadCommandIn } from '../../../protocol/control.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMarks, readReply } from '../../../protocol/message-tags.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import { channelOf, type HandlerResult, type IncomingEvent, type KindHandlers } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { obeyInThread } from '../commands/thread-commands.ts';
import { applyAnswer } from '../deliveries/answers.ts';
import { createDeliveries, recipientsOfMessage } from '../deliveries/create.ts';
import { postInThread } from '../deliveries/notices.ts';
import { attachFiles } from '../files/attachments.ts';
import { noteEvent } from '../workflows/triggers.ts';

interface Position extends Place {
  depth: number;
  parent: LogEntry | undefined;
}

/** A deleted message can still be replied to: an answer may have been on its way. */
function positionOf(tx: Transaction, event: NostrEvent, channel: string): Position {
  const reply = readReply(event);
  if (!reply) return { channel, thread: event.id, depth: 0, parent: undefined };
  const parent = tx.data.events.get(reply.parent);
  if (!parent?.thread || parent.channel !== channel) throw new Refusal('invalid', 'reply parent not found');
  if (reply.root !== undefined && reply.root !== parent.thread)
    throw new Refusal('invalid', 'root tag does not match thread ancestry');
  // An answer is never refused for the depth of its question.
  if (parent.depth >= limits.threadDepth && tagValue(event, 'answer') === undefined) {
    throw new Refusal(
      'invalid',
      `a thread is at most ${limits.threadDepth} replies deep`,
      'Reply to its first message.',
    );
  }
  return { channel, thread: parent.thread, depth: parent.depth + 1, parent };
}

/** For a later part of a long answer: the first, which stands for the whole. */
function firstPartOf(tx: Transaction, event: NostrEvent, channel: string): LogEntry | undefined {
  const { part } = readMarks(event);
  if (!part || part.index === 1) return undefined;
  const first = tx.data.events.get(part.first ?? '');
  if (first?.event.pubkey === event.pubkey && first.channel === channel && readMarks(first.event).part?.index === 1)
    return first;
  throw new Refusal('invalid', 'the first part of this answer was not found');
}

/** Makes a message's deliveries. Whoever asked for it gets no new ask by being named in it. */
function deliver(
  tx: Transaction,
  author: Member,
  entry: LogEntry,
  recipients: Member[],
  { answers, cause, turn }: Work,
): void {
  const isAgent = (pubkey: string): boolean => tx.ledger.store.isAgent(pubkey);
  const asked = (pubkey: string): Delivery[] => answers.filter(({ from }) => from === pubkey);
  const sending = { author, message: entry, source: entry, cause };
  // An agent gets it as the result of its ask.
  createDeliveries(
    tx,
    recipients.filter(({ pubkey }) => isAgent(pubkey) && !asked(pubkey).some(({ awaited }) => awaited)),
    sending,
  );
  // A person's inbox gets the answer, and not each word of progress before it.
  const isProgress = ({ id }: Delivery): boolean => tx.ledger.outstanding(id, turn).length > 0;
  createDeliveries(
    tx,
    recipients.filter(({ pubkey }) => !isAgent(pubkey) && !asked(pubkey).some(isProgress)),
    sending,
  );
  const involved = [author.pubkey, ...recipients.map(({ pubkey }) => pubkey), ...answers.map(({ from }) => from)];
  createDeliveries(tx, bystanders(tx.directory, tx.channel(entry.channel ?? ''), involved), sending, 'fyi');
}

function post({ tx, event, saveEvent, retriedAsk }: IncomingEvent, channel: string): HandlerResult {
  const author = tx.member(event.pubkey);
  const marks = readMarks(event);
  const position = positionOf(tx, event, channel);
  const first = firstPartOf(tx, event, channel);
  const work = workBehind(tx, author, { ...marks, answers: retriedAsk ?? marks.answers }, position);
  const entry = saveEvent({ channel, thread: position.thread, depth: position.depth, target: first?.event.id });
  tx.data.index(entry.seq, searchText(event));
  attachFiles(tx.data, entry, channel);
  const isLast = !marks.part || marks.part.index === marks.part.count;
  if (first) {
    if (isLast) applyAnswer(tx, work, first);
    return { continues: true };
  }

  // A cut may fall inside a code block, so a message in parts mentions by tag alone.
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
    obeyInThread(tx, author.pubkey, agents, command, { ...position, isReply: position.parent !== undefined });
    return { warnings, continues: true };
  }
  deliver(tx, author, entry, recipients, work);
  if (isLast) applyAnswer(tx, work, entry);
  noteEvent(tx, 'message_posted', entry, () => work.cause);
  // Nobody reads the reply to an agent's final message, so its warnings go where people look.
  if (author.type === 'agent' && missed.length > 0)
    postInThread(tx, position, { code: 'unreached', text: missed.join(' '), tags: [] });
  return { warnings, continues: work.answers.length > 0 || work.cause !== undefined };
}

export const messageKinds: KindHandlers = {
  [Kind.message]: (write) => {
    const channel = channelOf(write.event);
    return { act: { type: 'post', channel }, apply: () => post(write, channel) };
  },
};
