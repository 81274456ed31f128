// From a message to its deliveries.
import { type Delivery, deliveryId, inOrder, type Place } from '../../../ledger/delivery.ts';
import { gate } from '../../../policy/gate.ts';
import { type Addressed, address } from '../../../policy/recipients.ts';
import { isChat, isSolo, type Member, ownerOf } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValues } from '../../../protocol/event.ts';
import { limits } from '../../../protocol/limits.ts';
import { readMarks } from '../../../protocol/message-tags.ts';
import type { Entry } from '../../../store/log-entry.ts';
import type { Desk } from '../../core/transaction.ts';

/** Where a message is, and what it replies to. */
export type Setting = Place & { parent: Entry | undefined };

/**
 * The agent that a person replies to, else the one working there, else the last to answer there. An ask that has yet to
 * be taken counts too, or a follow-up to it would reach nobody.
 */
function impliedAgent(desk: Desk, { channel, thread, parent }: Setting): string | undefined {
  const { facts, directory } = desk;
  const inSolo = isSolo(desk.channel(channel));
  if (!parent && !inSolo) return undefined;
  const asked = inOrder(facts.deliveries.where('asked_in', channel)).reverse();
  const working = asked.filter(({ state, hold }) => state === 'working' || hold === 'delegated');
  const isHere = (delivery: Delivery): boolean => delivery.thread === thread;
  const soloAgents = inSolo
    ? Object.keys(desk.channel(channel).members).filter((pubkey) => directory.agent(pubkey))
    : [];
  const candidates = [
    parent?.event.pubkey,
    working.find(isHere)?.to,
    asked.find(({ message }) => message === parent?.event.id)?.to,
    parent && facts.lastAnswers.get(thread)?.agent,
    asked.find(isHere)?.to,
    ...(inSolo ? [working[0]?.to, facts.lastAnswers.get(channel)?.agent, asked[0]?.to] : []),
    soloAgents.length === 1 ? soloAgents[0] : undefined,
  ];
  return candidates.find((pubkey) => pubkey !== undefined && directory.agent(pubkey));
}

export function addressOfMessage(
  desk: Desk,
  author: Member,
  setting: Setting,
  event: Pick<NostrEvent, 'content' | 'tags'>,
): Addressed {
  const addressed = address(desk.directory, {
    author,
    channel: desk.channel(setting.channel),
    text: event.content,
    tagged: tagValues(event, 'p'),
    implied: () => (readMarks(event).aside ? undefined : impliedAgent(desk, setting)),
  });
  if (addressed.mentioned.length > limits.mentions) {
    throw new Refusal('invalid', `a message can mention at most ${limits.mentions} members`, 'Send it as several.');
  }
  return addressed;
}

/** An agent's running turns in a channel that this author may cut short: those that they could cancel. */
export function interruptible(desk: Desk, author: Member, agent: string, channel: string): Delivery[] {
  const mayCancel = (delivery: Delivery): boolean =>
    gate(desk.directory, author.pubkey, { type: 'steer', verb: 'cancel', delivery }) === null;
  const running = desk.ledger.books
    .openTo(agent)
    .filter(({ state, taker }) => state === 'working' && taker === 'hosted');
  return running.filter((delivery) => delivery.session.channel === channel && mayCancel(delivery));
}

interface Sending {
  author: Member;
  message: Pick<Entry, 'event' | 'channel' | 'thread'>;
  /** The message again, or the edit that adds these recipients. */
  source: Pick<Entry, 'event' | 'seq'>;
  cause: Delivery | undefined;
}

/** Makes a delivery for each recipient that has none for this message yet. */
export function deliverTo(
  desk: Desk,
  recipients: Member[],
  { author, message, source, cause }: Sending,
  purpose: 'ask' | 'fyi' = 'ask',
): Delivery[] {
  const { id } = message.event;
  const { within = null, question = false, now = false, prompt } = readMarks(message.event);
  const isEdit = source.event.id !== id;
  const common = {
    message: id,
    channel: message.channel ?? '',
    thread: message.thread ?? id,
    seq: source.seq,
    event: source.event.id,
  };
  const sender = {
    from: author.pubkey,
    person: ownerOf(author) ?? author.pubkey,
    cause,
    prompt: isChat(author) ? prompt : undefined,
    within,
    question: question && purpose === 'ask',
  };
  return recipients
    .filter(({ pubkey }) => !(isEdit && desk.facts.deliveries.get(deliveryId(id, pubkey))))
    .map(({ pubkey }) =>
      desk.ledger.deliver(
        {
          ...common,
          ...sender,
          to: pubkey,
          interrupts:
            now &&
            !isEdit &&
            interruptible(desk, author, pubkey, common.channel).some(({ session }) => session.thread === common.thread),
        },
        purpose,
      ),
    );
}
