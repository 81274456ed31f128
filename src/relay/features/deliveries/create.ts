// Works out a message's recipients, and creates their deliveries.

import type { MessagePlace } from '../../../ledger/answers.ts';
import { type Delivery, deliveryId, sortBySeq } from '../../../ledger/delivery.ts';
import { gate } from '../../../policy/gate.ts';
import { impliedAgent } from '../../../policy/implied-agent.ts';
import { type Recipients, recipientsOf } from '../../../policy/recipients.ts';
import { withResetKeyOf } from '../../../policy/reset-keys.ts';
import { isChat, isSolo, type Member, ownerOf } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValues } from '../../../protocol/event.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMessageTags, readReply } from '../../../protocol/message-tags.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { taskOfThread } from '../../core/find-ask.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowsBehindLateEvent } from './ancestry.ts';
import { checkHeldAsks, checkOpenAsks } from './ask-limits.ts';

function findImpliedAgent(tx: Transaction, { thread, parent, ...place }: MessagePlace): string | undefined {
  const channel = tx.channel(place.channel);
  // This skips the look-ups for most messages.
  if (!parent && !isSolo(channel)) return undefined;
  return impliedAgent(tx.directory, {
    channel,
    thread,
    parent,
    asks: sortBySeq(tx.data.deliveries.where('asked_in', channel.id)).reverse(),
    lastToAnswer: (id) => tx.data.lastAnswers.get(id)?.agent,
  });
}

export function recipientsOfMessage(
  tx: Transaction,
  author: Member,
  place: MessagePlace,
  event: Pick<NostrEvent, 'content' | 'tags'>,
): Recipients {
  const addressed = recipientsOf(tx.directory, {
    author,
    channel: tx.channel(place.channel),
    text: event.content,
    tagged: tagValues(event, 'p').map((key) => tx.directory.accountOf(key)),
    implied: () => (readMessageTags(event).aside ? undefined : findImpliedAgent(tx, place)),
  });
  if (addressed.mentioned.length > limits.mentions) {
    throw new Refusal(
      'invalid',
      `a message can mention at most ${limits.mentions} members`,
      'Split it into several messages.',
    );
  }
  return addressed;
}

/** An agent's running turns in a channel that the author may interrupt, which are those that they may cancel. */
export function findInterruptibleTurns(tx: Transaction, author: Member, agent: string, channel: string): Delivery[] {
  const mayCancel = (delivery: Delivery): boolean =>
    gate(tx.directory, author.pubkey, { type: 'steer', verb: 'cancel', delivery }) === null;
  const running = tx.ledger.store
    .openTo(agent)
    .filter(({ state, recipientType }) => state === 'working' && recipientType === 'hosted');
  return running.filter((delivery) => delivery.session.channel === channel && mayCancel(delivery));
}

interface DeliveryOptions {
  author: Member;
  message: Pick<LogEntry, 'event' | 'thread'> & { channel: string };
  /** The message itself, or the edit that adds these recipients. */
  source: Pick<LogEntry, 'event' | 'seq'>;
  cause: Delivery | undefined;
  /** For a preview, which loads only part of each agent's queue. */
  queues?: ReadonlyMap<string, { length: number }>;
}

/** Creates a delivery for each recipient that has none for this message yet. */
export function createDeliveries(
  tx: Transaction,
  recipients: Member[],
  { author, message, source, cause, queues }: DeliveryOptions,
  purpose: 'ask' | 'fyi' = 'ask',
): Delivery[] {
  const { id } = message.event;
  const { within = null, question = false, now = false, prompt } = readMessageTags(message.event);
  const isEdit = source.event.id !== id;
  const thread = message.thread ?? id;
  const common = {
    message: id,
    channel: message.channel,
    thread,
    task: thread === id || cause || recipients.length === 0 ? thread : taskOfThread(tx, thread),
    seq: source.seq,
    event: source.event.id,
  };
  const isLate = author.type === 'agent' && !cause && recipients.length > 0;
  const sender = {
    from: author.pubkey,
    person: ownerOf(author) ?? author.pubkey,
    resetKeys: withResetKeyOf(tx.directory, source.event.pubkey),
    cause,
    workflows: isLate ? workflowsBehindLateEvent(tx, author.pubkey, thread, readReply(message.event)?.parent) : [],
    prompt: isChat(author) ? prompt : undefined,
    within,
    question: question && purpose === 'ask',
  };
  const deliveries = recipients
    .filter(({ pubkey }) => !(isEdit && tx.data.deliveries.get(deliveryId(id, pubkey))))
    .map(({ pubkey }) =>
      tx.ledger.deliver(
        {
          ...common,
          ...sender,
          to: pubkey,
          interrupts:
            now &&
            !isEdit &&
            findInterruptibleTurns(tx, author, pubkey, common.channel).some(
              ({ session }) => session.thread === common.thread,
            ),
        },
        purpose,
        queues?.get(pubkey)?.length,
      ),
    );
  checkHeldAsks(tx, deliveries);
  if (!queues) checkOpenAsks(tx, deliveries);
  return deliveries;
}
