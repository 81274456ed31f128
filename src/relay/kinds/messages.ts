// Chat messages: where each belongs, and its deliveries.
import type { Place } from '../../ledger/delivery.ts';
import { threadCommandIn } from '../../protocol/control.ts';
import { Refusal } from '../../protocol/errors.ts';
import { type NostrEvent, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import { readMarks, readReply } from '../../protocol/message-tags.ts';
import type { Entry } from '../../store/entry.ts';
import { addressOfMessage, deliverTo } from '../addressing.ts';
import { conclude, workBehind } from '../answers.ts';
import type { Desk } from '../desk.ts';
import { obeyInThread } from '../thread-commands.ts';
import { channelOf, type Handlers, type Outcome, type Write } from './handler.ts';

export interface Position extends Place {
  depth: number;
  parent: Entry | undefined;
}

/** A deleted message can still be replied to: an answer may have been on its way. */
export function positionOf(desk: Desk, event: NostrEvent, channel: string): Position {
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

function post({ desk, event, store, keptFor }: Write, channel: string): Outcome {
  const author = desk.member(event.pubkey);
  const marks = readMarks(event);
  const position = positionOf(desk, event, channel);
  const first = firstPartOf(desk, event, channel);
  const work = workBehind(desk, author, { ...marks, answers: keptFor ?? marks.answers }, position);
  const entry = store({ channel, thread: position.thread, depth: position.depth, target: first?.event.id });
  desk.facts.index(entry.seq, event.content);

  const command = author.type === 'person' ? threadCommandIn(event.content) : null;
  let warnings: string[] = [];
  if (!first) {
    // A cut may fall inside a code block, so a message in parts mentions by tag alone.
    const addressed = addressOfMessage(desk, author, position, { ...event, content: marks.part ? '' : event.content });
    if (command) {
      const agents = [...addressed.mentioned, ...addressed.unmentioned].filter((member) => member.type === 'agent');
      if (agents.length > 0) {
        obeyInThread(desk, author.pubkey, agents, command, { ...position, isReply: position.parent !== undefined });
        return { warnings: addressed.warnings };
      }
    }
    // The answer to an awaited ask is the asker's result, so a mention of the asker in it is no new ask.
    const awaited = work.answers.filter(({ from, awaited }) => awaited && desk.ledger.books.isAgent(from));
    const askers = new Set(awaited.map(({ from }) => from));
    const recipients = [...addressed.mentioned, ...addressed.unmentioned].filter(({ pubkey }) => !askers.has(pubkey));
    deliverTo(desk, recipients, { author, message: entry, source: entry, cause: work.cause });
    warnings = addressed.warnings;
  }
  if (!marks.part || marks.part.index === marks.part.count) conclude(desk, work, first ?? entry);
  return { warnings };
}

export const messageHandlers: Handlers = {
  [Kind.message]: (write) => {
    const channel = channelOf(write.event);
    return { act: { type: 'post', channel }, apply: () => post(write, channel) };
  },
};
