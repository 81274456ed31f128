// The six invariants of docs/architecture.md. Each check yields its violations. The checks use only the fixtures, the
// database and what clients received, and call none of the product's rules.
import { isBad, isOpen } from '../../src/protocol/delivery.ts';
import { errorBodySchema } from '../../src/protocol/errors.ts';
import { tagValue, tagValues } from '../../src/protocol/event.ts';
import { DISK_ERROR } from './platform/disk.ts';
import { agents, channels, nameOf, timers } from './world/fixtures.ts';
import { formatDelivery, type History, type StoredDelivery } from './world/history.ts';
import type { World } from './world/world.ts';

/** Time for one round of the sweeper and its commits. */
const TOLERANCE_MS = 400;

/** Whether a notice with this code names the delivery. An open delivery may share its agent's notice in its thread. */
function isNoticed({ messages, deliveries }: History, code: string, { id, to, thread, state }: StoredDelivery) {
  const covers = (named?: StoredDelivery) =>
    named?.id === id || (isOpen(state) && named?.to === to && named.thread === thread);
  return messages.some(
    ({ event }) =>
      tagValue(event, 'notice') === code && tagValues(event, 'delivery').some((named) => covers(deliveries.get(named))),
  );
}

/** The messages in #general that bo's subscription has not received. A deleted message may be left out. */
const missedMessages = ({ messages, followed, deleted }: History) =>
  messages.filter(
    ({ channel, seq, event }) => channel === channels.general && !followed.includes(seq) && !deleted.has(event.id),
  );

function* acceptedMeansStored({ history }: World) {
  const { changes, messages, deliveries } = history;
  for (const { id, text, mentions } of changes.accepted) {
    if (!messages.some(({ event }) => event.id === id)) yield `"${text}" was accepted, and is not stored`;
    for (const name of mentions)
      if (![...deliveries.values()].some(({ message, to }) => message === id && nameOf(to) === name))
        yield `"${text}" was accepted, and has no delivery for ${name}`;
  }
  for (const { event, seq, channel } of changes.messages) {
    const isCopy = (other) => other.seq < seq && other.channel === channel && other.event.content === event.content;
    if (nameOf(event.pubkey) !== 'relay' && messages.some(isCopy)) yield `"${event.content}" is stored twice`;
  }
}

function* nothingWaitsUnseen({ history, relay, network, timeline: { now } }: World) {
  // After an outage, the relay gives hosts a full lease to reconnect.
  const isOverdue = (at: number) => now > Math.max(at, relay.healthySince + timers.lease) + TOLERANCE_MS;
  for (const delivery of history.waiting) {
    const { state, since, dueAt, to } = delivery;
    if (dueAt === null) yield `${formatDelivery(delivery)} has no deadline`;
    // An approval's time may have run out while its host was away, and is due once the turn is back.
    else if (isOverdue(Math.max(dueAt, since)))
      yield `${formatDelivery(delivery)} is ${now - dueAt} ms past its deadline`;
    const lastRequestAt = network.lastRequestAt.get(agents[nameOf(to)].host) ?? 0;
    if (state !== 'held' && isOverdue(lastRequestAt + timers.lease))
      yield `${formatDelivery(delivery)} is not held, and its host has been silent for ${now - lastRequestAt} ms`;
  }
  for (const delivery of history.changes.deliveries)
    if (delivery.state === 'held' && delivery.reason !== 'delegated' && !isNoticed(history, delivery.reason, delivery))
      yield `${formatDelivery(delivery)} has no notice`;
}

function* oneAnswer({ history }: World) {
  const { changes, messages, receipts } = history;
  const stateAt = (seq: number, id: string) => receipts.findLast((it) => it.id === id && it.seq < seq)?.state;
  for (const { event, seq } of changes.messages) {
    const state = stateAt(seq, tagValue(event, 'answer'));
    if (state === 'answered' || state === 'cancelled') yield `"${event.content}" answers an ask that was ${state}`;
  }
  for (const { id, state, seq } of changes.receipts) {
    const before = stateAt(seq, id);
    if (before === 'answered' || (before === 'cancelled' && state === 'answered'))
      yield `${formatDelivery(history.deliveries.get(id))} went from ${before} to ${state}`;
  }
  for (const delivery of changes.deliveries) {
    if (delivery.state !== 'answered') continue;
    const answer = messages.find(({ event }) => event.id === delivery.answer);
    if (answer?.event.pubkey !== delivery.to) yield `${formatDelivery(delivery)} has no answer from its recipient`;
    else if (answer.thread !== delivery.thread && Object.values(channels).includes(delivery.channel))
      yield `${formatDelivery(delivery)} is answered in another thread`;
  }
}

/** The runs that lose every hint show that hosts do not need hints. */
function* pushesAreHints({ history }: World) {
  const { changes, followed } = history;
  for (const seq of changes.followed) {
    if (followed.filter((other) => other >= seq).length > 1) yield `bo was given #${seq} again, or out of order`;
    for (const missed of missedMessages(history))
      if (missed.seq < seq) yield `bo's subscription skipped #${missed.seq}`;
  }
}

function* oneGate({ history: { changes, messages } }: World) {
  yield* changes.forbiddenActions;
  for (const { event, channel, seq } of changes.messages) {
    const author = nameOf(event.pubkey);
    if (author === 'eve' || (author === 'bo' && channel === channels.vault)) yield `#${seq} is by ${author}`;
  }
  for (const seq of changes.followed)
    if (messages.find((entry) => entry.seq === seq)?.channel === channels.vault) yield `bo was given #${seq} of #vault`;
  for (const delivery of changes.deliveries)
    if (delivery.attempt > 0 && nameOf(delivery.to) === 'clerk' && nameOf(delivery.chain.origin) === 'bo')
      yield `${formatDelivery(delivery)} was handed out, though bo began its chain`;
}

function* noSwallowedError({ history }: World) {
  const { changes, deliveries } = history;
  yield* changes.errors;
  for (const body of changes.refusals) {
    const message = errorBodySchema.safeParse(JSON.parse(body)).data?.message;
    if (!message || (/internal/.test(message) && !message.includes(DISK_ERROR)))
      yield `a refusal has no cause: ${body}`;
  }
  for (const delivery of changes.deliveries) {
    const { state, reason, purpose } = delivery;
    const isWithdrawn = reason === 'deleted' || (state === 'cancelled' && purpose === 'result');
    if (isBad(state) && !isWithdrawn && !isNoticed(history, state, delivery))
      yield `${formatDelivery(delivery)} has no notice`;
  }
  for (const { delivery: id, attempt, text } of changes.discarded) {
    const delivery = deliveries.get(id);
    if (isOpen(delivery.state) && delivery.claim && delivery.attempt === attempt)
      yield `a host discarded "${text}", and ${formatDelivery(delivery)} still waits for it`;
  }
}

export const invariants = {
  'Accepted means stored': acceptedMeansStored,
  'Nothing waits unseen': nothingWaitsUnseen,
  'One answer': oneAnswer,
  'Pushes are hints': pushesAreHints,
  'One gate': oneGate,
  'No swallowed error': noSwallowedError,
};

/** Yields the work that is still unfinished. Once the faults stop, this must become empty. */
export function* unfinished({ history, hosts, faults, people }: World) {
  if (faults.targets.size + people.busy > 0) yield 'a fault or a request is still in progress';
  for (const delivery of history.waiting) yield `${formatDelivery(delivery)} has no outcome`;
  for (const { name, outbox, dispatcher } of hosts)
    if (outbox.size + dispatcher.report().turns.length > 0) yield `${name} still has a turn or an answer`;
  for (const { seq } of missedMessages(history)) yield `bo has not been given #${seq}`;
}
