// What a message has to do with its author's own deliveries: the work that caused it, and the asks that it answers.
import { type Delivery, deliveryId, inOrder, type Place } from '../../../ledger/delivery.ts';
import { inheritedCause, repliedTo } from '../../../ledger/inference.ts';
import { takesAnswer } from '../../../ledger/transitions.ts';
import { reply, turnOf, workOf } from '../../../ledger/turns.ts';
import { breaksDmRule } from '../../../policy/channel-rules.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { type Agent, isChat, isSolo, type Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import type { Marks } from '../../../protocol/message-tags.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { inThread } from '../../../store/records.ts';
import type { Transaction } from '../../core/transaction.ts';
import type { MessagePlace } from './create.ts';
import { postInThread } from './notices.ts';

export interface Work {
  /** The turn in which it was written, if that still holds its lease. */
  turn: Delivery[];
  /** Whether it was stamped by an attempt that is over. */
  late: boolean;
  answers: Delivery[];
  cause: Delivery | undefined;
}

export const attemptIsOver = (): Refusal => new Refusal('duplicate', 'this attempt is over: its delivery has moved on');

/** An agent may not write in others' DMs, so it answers those in a Solo chat with the asker. */
function isPlaceFor(tx: Transaction, ask: Delivery, { channel, thread }: Place): boolean {
  if (tx.directory.channel(ask.channel)?.type !== 'dm') return ask.thread === thread;
  return ask.channel === channel || (isSolo(tx.channel(channel)) && ask.from in tx.channel(channel).members);
}

function namedAsk(tx: Transaction, author: Member, id: string, place: Place): Delivery {
  const ask = tx.data.deliveries.get(id);
  if (ask?.to !== author.pubkey || ask.purpose !== 'ask')
    throw new Refusal('invalid', 'the answer tag names no ask of yours');
  if (!takesAnswer(ask)) throw new Refusal('duplicate', `this delivery is already ${ask.state}`);
  if (!isPlaceFor(tx, ask, place)) throw new Refusal('invalid', 'an answer belongs in the thread of its ask');
  return ask;
}

/** A member's open deliveries in a thread; at the top level of a DM or a Solo chat, in all of it. */
export function nearby(tx: Transaction, pubkey: string, { channel, thread, parent }: MessagePlace): Delivery[] {
  if (parent) return inOrder(tx.data.deliveries.where('open_at', inThread(pubkey, { thread })));
  const place = tx.directory.channel(channel);
  const isOneTalk = place !== undefined && (place.type === 'dm' || isSolo(place));
  return isOneTalk ? tx.ledger.store.openTo(pubkey).filter((delivery) => delivery.channel === channel) : [];
}

/** The asks in strangers' DMs that a message in a Solo chat with them answers, the one last refused there too. */
function asksInDms(tx: Transaction, agent: Agent, place: Place): Delivery[] {
  const { directory, data, ledger } = tx;
  const solo = directory.channel(place.channel);
  if (!solo || !isSolo(solo)) return [];
  const refused = data.deliveries.get(data.lastErrors.get(agent.pubkey)?.delivery ?? '');
  const isStrangers = ({ channel }: Delivery): boolean => {
    const dm = directory.channel(channel);
    return dm?.type === 'dm' && breaksDmRule(agent, Object.keys(dm.members));
  };
  const asks = [
    ...repliedTo(ledger.store.openTo(agent.pubkey), null),
    ...(refused?.state === 'failed' ? [refused] : []),
  ];
  return asks.filter((ask) => isStrangers(ask) && isPlaceFor(tx, ask, place));
}

/** The asks that a person's or an outside agent's unmarked message answers, late ones too. */
export function inferredAsks(tx: Transaction, author: Member, setting: MessagePlace): Delivery[] {
  const parent = setting.parent?.event.id ?? null;
  const open = repliedTo(nearby(tx, author.pubkey, setting), parent);
  if (open.length > 0) return open;
  if (parent === null) return author.type === 'agent' ? asksInDms(tx, author, setting) : [];
  const late = [parent, setting.thread].flatMap(
    (message) => tx.data.deliveries.get(deliveryId(message, author.pubkey)) ?? [],
  );
  return late.filter((ask) => !isOpen(ask.state) && takesAnswer(ask)).slice(0, 1);
}

/** A chat cannot be interrupted, so this is how it learns that its work is no longer wanted. */
function namedCause({ ledger: { store } }: Transaction, chat: Member, id: string | undefined): Delivery | undefined {
  if (id === undefined) return undefined;
  const fetched = store.get(id);
  if (fetched?.to !== chat.pubkey) throw new Refusal('invalid', 'the cause tag names no delivery of yours');
  const work = workOf(store, fetched);
  if (work.state !== 'cancelled') return work;
  throw new Refusal('duplicate', 'the request that you are working on was cancelled', 'Stop working on it.');
}

export function workBehind(tx: Transaction, author: Member, marks: Marks, setting: MessagePlace): Work {
  const { store } = tx.ledger;
  const isAgent = author.type === 'agent';
  const isHosted = isAgent && author.hosts.length > 0;
  const turn = marks.turn ? turnOf(store, marks.turn).filter(({ to }) => to === author.pubkey) : [];
  const late = marks.turn !== undefined && turn.length === 0;
  if (late && !marks.answers) throw attemptIsOver();

  const named = marks.answers ? [namedAsk(tx, author, marks.answers, setting)] : undefined;
  const answers = named ?? (isHosted ? [] : inferredAsks(tx, author, setting));
  if (!isAgent) return { turn, late, answers, cause: undefined };

  if (isChat(author) && (answers[0] || marks.cause || marks.prompt))
    return { turn, late, answers, cause: answers[0] ?? namedCause(tx, author, marks.cause) };

  const cause = answers[0] ?? (turn[0] ? workOf(store, turn[0]) : inheritedCause(tx.ledger, author.pubkey, setting));
  if (marks.turn || !cause || isChat(author)) return { turn, late, answers, cause };
  // With no stamp, the turn is what the agent has been given of this work.
  const given = [cause, ...store.causedBy(cause.id)].filter(
    ({ to, state, reason }) =>
      to === author.pubkey &&
      (state === 'working' || (!isHosted && (state === 'offered' || reason === 'offline' || state === 'queued'))),
  );
  return { turn: given, late, answers, cause };
}

function pointToSolo(tx: Transaction, ask: Delivery, answer: LogEntry): void {
  const { directory } = tx;
  const owner = directory.nameOf(directory.agent(ask.to)?.owner ?? '');
  const solo = tx.channel(answer.channel ?? '');
  const text = `@${directory.nameOf(ask.to)} has replied in the Solo chat #${solo.name}, which its owner ${owner} can read. Agents do not write in other people's DMs.`;
  postInThread(tx, ask, {
    code: 'solo_chat',
    text,
    tags: [
      ['delivery', ask.id],
      ['solo', solo.id, answer.event.id],
    ],
  });
}

/** Closes what a stored message answers, or else, unless it asks something, notes it as its turn's latest word. */
export function applyAnswer(tx: Transaction, { turn, late, answers }: Work, message: LogEntry): void {
  const { id, pubkey, content } = message.event;
  for (const ask of answers) {
    // A person's own mentions begin chains of their own, so nothing of theirs is ever outstanding.
    if (reply(tx.ledger, ask, id, turn) === 'progress' && late) throw attemptIsOver();
    if (ask.channel !== message.channel) pointToSolo(tx, ask, message);
    if (tx.data.keptAnswers.get(ask.id)) tx.data.keptAnswers.remove(ask.id);
  }
  if (!tx.ledger.store.isAgent(pubkey)) return;
  if (answers.length > 0) {
    const places = [message.thread, isSolo(tx.channel(message.channel ?? '')) ? message.channel : null];
    for (const place of places) if (place) tx.data.lastAnswers.put({ id: place, agent: pubkey });
  } else if (
    turn[0]?.session.thread === message.thread &&
    !tx.data.deliveries.where('message', id).some(({ awaited }) => awaited)
  ) {
    tx.ledger.apply(turn[0].id, { type: 'say', id, digest: digest(content.trim()) });
  }
}

/** An answer was refused. Its delivery fails where everyone can see it, and the text is kept for `retry`. */
export function keepRefusedAnswer(
  tx: Transaction,
  turn: Delivery[],
  refused: { why: string; text: string; event: LogEntry['event'] | null },
): void {
  const [first] = turn;
  if (!first) return;
  for (const { id } of turn)
    tx.ledger.apply(id, { type: 'fault', reason: 'publish_refused', detail: refused.why, retry: false });
  const work = workOf(tx.ledger.store, first);
  const failsWithIt = tx.ledger.outstanding(work.id).length === 0 && takesAnswer(work);
  tx.data.keptAnswers.put({ id: failsWithIt ? work.id : first.id, text: refused.text, event: refused.event });
  tx.data.lastErrors.put({
    id: first.to,
    at: tx.now,
    delivery: first.id,
    text: `The relay refused its answer: ${refused.why}`,
  });
}
