// Chat messages: where each belongs, and its deliveries.

import type { Delivery, Place } from '../../../ledger/delivery.ts';
import { bystanders } from '../../../policy/recipients.ts';
import { threadCommandIn } from '../../../protocol/control.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMarks, readReply } from '../../../protocol/message-tags.ts';
import type { Entry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import { addressOfMessage, deliverTo } from '../deliveries/create.ts';
import { conclude, type Work, workBehind } from '../deliveries/answers.ts';
import type { Desk } from '../../core/transaction.ts';
import { holdFiles } from '../files/attachments.ts';
import { sayInThread } from '../deliveries/notices.ts';
import { obeyInThread } from '../commands/thread-commands.ts';
import { noteEvent } from '../workflows/triggers.ts';
import { channelOf, type Handlers, type Outcome, type Write } from '../../core/handler.ts';

interface Position extends Place {
  depth: number;
  parent: Entry | undefined;
}

/** A deleted message can still be replied to: an answer may have been on its way. */
function positionOf(desk: Desk, event: NostrEvent, channel: string): Position {
  const reply = readReply(event);
  if (!reply) return { channel, thread: event.id, depth: 0, parent: undefined };
  const parent = desk.facts.events.get(reply.parent);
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
function firstPartOf(desk: Desk, event: NostrEvent, channel: string): Entry | undefined {
  const { part } = readMarks(event);
  if (!part || part.index === 1) return undefined;
  const first = desk.facts.events.get(part.first ?? '');
  if (first?.event.pubkey === event.pubkey && first.channel === channel && readMarks(first.event).part?.index === 1)
    return first;
  throw new Refusal('invalid', 'the first part of this answer was not found');
}

/** Makes a message's deliveries. Whoever asked for it gets no new ask by being named in it. */
function deliver(desk: Desk, author: Member, entry: Entry, recipients: Member[], { answers, cause, turn }: Work): void {
  const isAgent = (pubkey: string): boolean => desk.ledger.books.isAgent(pubkey);
  const asked = (pubkey: string): Delivery[] => answers.filter(({ from }) => from === pubkey);
  const sending = { author, message: entry, source: entry, cause };
  // An agent gets it as the result of its ask.
  deliverTo(
    desk,
    recipients.filter(({ pubkey }) => isAgent(pubkey) && !asked(pubkey).some(({ awaited }) => awaited)),
    sending,
  );
  // A person's inbox gets the answer, and not each word of progress before it.
  const isProgress = ({ id }: Delivery): boolean => desk.ledger.outstanding(id, turn).length > 0;
  deliverTo(
    desk,
    recipients.filter(({ pubkey }) => !isAgent(pubkey) && !asked(pubkey).some(isProgress)),
    sending,
  );
  const involved = [author.pubkey, ...recipients.map(({ pubkey }) => pubkey), ...answers.map(({ from }) => from)];
  deliverTo(desk, bystanders(desk.directory, desk.channel(entry.channel ?? ''), involved), sending, 'fyi');
}

function post({ desk, event, store, keptFor }: Write, channel: string): Outcome {
  const author = desk.member(event.pubkey);
  const marks = readMarks(event);
  const position = positionOf(desk, event, channel);
  const first = firstPartOf(desk, event, channel);
  const work = workBehind(desk, author, { ...marks, answers: keptFor ?? marks.answers }, position);
  const entry = store({ channel, thread: position.thread, depth: position.depth, target: first?.event.id });
  desk.facts.index(entry.seq, searchText(event));
  holdFiles(desk.facts, entry, channel);
  const isLast = !marks.part || marks.part.index === marks.part.count;
  if (first) {
    if (isLast) conclude(desk, work, first);
    return { continues: true };
  }

  // A cut may fall inside a code block, so a message in parts mentions by tag alone.
  const { mentioned, unmentioned, warnings, missed } = addressOfMessage(
    desk,
    author,
    position,
    marks.part ? { ...event, content: '' } : event,
  );
  const recipients = [...mentioned, ...unmentioned];
  const agents = recipients.filter((member) => member.type === 'agent');
  const command = author.type === 'person' && agents.length > 0 ? threadCommandIn(event.content) : null;
  if (command) {
    obeyInThread(desk, author.pubkey, agents, command, { ...position, isReply: position.parent !== undefined });
    return { warnings, continues: true };
  }
  deliver(desk, author, entry, recipients, work);
  if (isLast) conclude(desk, work, entry);
  noteEvent(desk, 'message_posted', entry, () => work.cause);
  // Nobody reads the reply to an agent's final message, so its warnings go where people look.
  if (author.type === 'agent' && missed.length > 0)
    sayInThread(desk, position, { code: 'unreached', text: missed.join(' '), tags: [] });
  return { warnings, continues: work.answers.length > 0 || work.cause !== undefined };
}

export const messageHandlers: Handlers = {
  [Kind.message]: (write) => {
    const channel = channelOf(write.event);
    return { act: { type: 'post', channel }, apply: () => post(write, channel) };
  },
};
