// How a message relates to its author's own deliveries: the asks that it answers, and the work that caused it.

import { isOpen } from '../protocol/delivery.ts';
import { breaksDmRule } from '../protocol/destination.ts';
import { type Agent, type Directory, isChat, isSolo, type Member } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import { externalRefusal } from '../protocol/external.ts';
import type { MessageTags } from '../protocol/message-tags.ts';
import { type Delivery, deliveryId, type Place } from './delivery.ts';
import { isExternal, namedExternalWork } from './external.ts';
import { asksRepliedTo, inheritedCause } from './inference.ts';
import type { Ledger } from './ledger.ts';
import { acceptsAnswer } from './transitions.ts';
import { turnOf, workOf } from './turns.ts';

export interface AnswerContext {
  ledger: Ledger;
  directory: Directory;
}

/** Where a message is, and what it replies to. */
export interface MessagePlace extends Place {
  parent: { event: Pick<NostrEvent, 'id' | 'pubkey'> } | undefined;
}

export interface MessageWork {
  /** The turn in which the message was written, if that turn is still claimed. */
  turn: Delivery[];
  /** Whether the message names an attempt that has ended. */
  late: boolean;
  answers: Delivery[];
  cause: Delivery | undefined;
}

export const attemptIsOver = (): Refusal => new Refusal('duplicate', 'this attempt is over: its delivery has moved on');

/** An agent may write only in its owner's DM, so it answers an ask from any other DM in a Solo chat with the asker. */
function isPlaceToAnswer(directory: Directory, ask: Delivery, place: Place): boolean {
  if (directory.channel(ask.channel)?.type !== 'dm') return ask.thread === place.thread;
  const channel = directory.channel(place.channel);
  return ask.channel === place.channel || (channel !== undefined && isSolo(channel) && ask.from in channel.members);
}

function namedAsk({ ledger, directory }: AnswerContext, author: Member, id: string, place: Place): Delivery {
  const ask = ledger.store.get(id);
  if (ask?.to !== author.pubkey || ask.purpose !== 'ask')
    throw new Refusal('invalid', 'the answer tag does not name an ask addressed to you');
  if (!acceptsAnswer(ask)) throw new Refusal('duplicate', `this delivery is already ${ask.state}`);
  if (!isPlaceToAnswer(directory, ask, place))
    throw new Refusal('invalid', 'an answer belongs in the thread of its ask');
  return ask;
}

/** A member's open deliveries in a thread. At the top level of a DM or a Solo chat, all of them in that channel. */
function openInConversation(
  { ledger: { store }, directory }: AnswerContext,
  pubkey: string,
  place: MessagePlace,
): Delivery[] {
  if (place.parent) return store.openInThread(pubkey, place.thread);
  const channel = directory.channel(place.channel);
  const isOneConversation = channel !== undefined && (channel.type === 'dm' || isSolo(channel));
  return isOneConversation ? store.openTo(pubkey).filter((delivery) => delivery.channel === place.channel) : [];
}

/**
 * The asks from other people's DMs that an agent's message in a Solo chat answers. They include the ask whose answer
 * was last refused in its DM.
 */
function asksFromDms({ ledger: { store }, directory }: AnswerContext, agent: Agent, place: Place): Delivery[] {
  const solo = directory.channel(place.channel);
  if (!solo || !isSolo(solo)) return [];
  const refused = store.lastRefused(agent.pubkey);
  const isFromOthersDm = ({ channel }: Delivery): boolean => {
    const dm = directory.channel(channel);
    return dm?.type === 'dm' && breaksDmRule(agent, Object.keys(dm.members));
  };
  const asks = [...asksRepliedTo(store.openTo(agent.pubkey), null), ...(refused?.state === 'failed' ? [refused] : [])];
  return asks.filter((ask) => isFromOthersDm(ask) && isPlaceToAnswer(directory, ask, place));
}

/** The asks that a person's or an outside agent's message answers when it has no `answer` tag. A late answer counts. */
function inferredAsks(context: AnswerContext, author: Member, place: MessagePlace): Delivery[] {
  const parent = place.parent?.event.id ?? null;
  const open = asksRepliedTo(openInConversation(context, author.pubkey, place), parent);
  if (open.length > 0) return open;
  if (parent === null) return author.type === 'agent' ? asksFromDms(context, author, place) : [];
  const late = [parent, place.thread].flatMap(
    (message) => context.ledger.store.get(deliveryId(message, author.pubkey)) ?? [],
  );
  return late.filter((ask) => !isOpen(ask.state) && acceptsAnswer(ask)).slice(0, 1);
}

/** A terminal chat cannot be interrupted, so the refusal here is how it learns that its work was cancelled. */
function namedCause({ store }: Ledger, chat: Member, id: string | undefined): Delivery | undefined {
  if (id === undefined) return undefined;
  const fetched = store.get(id);
  if (fetched?.to !== chat.pubkey)
    throw new Refusal('invalid', 'the cause tag does not name a delivery addressed to you');
  const work = workOf(store, fetched);
  if (work.state !== 'cancelled') return work;
  throw new Refusal('duplicate', 'the request that you are working on was cancelled', 'Stop working on it.');
}

/** An answer goes on in its ask's chain, so an external turn may answer only external asks and its own corrections. */
function checkExternalAnswers({ chain }: Delivery, answers: Delivery[], turn: Delivery[]): void {
  const isOtherWork = (ask: Delivery): boolean => !isExternal(ask) && !turn.some(({ id }) => id === ask.id);
  if (chain.external && answers.some(isOtherWork)) throw externalRefusal(chain.external, 'otherWork');
}

/** Throws if the message's tags name work that its author cannot answer or continue. */
export function findWorkForMessage(
  context: AnswerContext,
  author: Member,
  tags: MessageTags,
  place: MessagePlace,
): MessageWork {
  const { ledger } = context;
  const { store } = ledger;
  const isAgent = author.type === 'agent';
  const isHosted = isAgent && author.hosts.length > 0;
  const turn = tags.turn ? turnOf(store, tags.turn).filter(({ to }) => to === author.pubkey) : [];
  const late = tags.turn !== undefined && turn.length === 0;
  if (late && !tags.answers) throw attemptIsOver();

  const named = tags.answers ? [namedAsk(context, author, tags.answers, place)] : undefined;
  const answers = named ?? (isHosted ? [] : inferredAsks(context, author, place));
  if (!isAgent) return { turn, late, answers, cause: undefined };
  const external = tags.turn && namedExternalWork(store, author.pubkey, tags);
  if (external) {
    checkExternalAnswers(external, answers, turn);
    return { turn, late, answers, cause: answers.find(isExternal) ?? external };
  }
  if (isChat(author) && (answers[0] || tags.cause || tags.prompt))
    return { turn, late, answers, cause: answers[0] ?? namedCause(ledger, author, tags.cause) };

  const cause = answers[0] ?? (turn[0] ? workOf(store, turn[0]) : inheritedCause(ledger, author.pubkey, place));
  if (tags.turn || !cause || isChat(author)) return { turn, late, answers, cause };
  // With no `turn` tag, the turn is every delivery of this work that the agent has been given.
  const given = [cause, ...store.causedBy(cause.id)].filter(
    ({ to, state, reason }) =>
      to === author.pubkey &&
      (state === 'working' || (!isHosted && (state === 'offered' || reason === 'offline' || state === 'queued'))),
  );
  return { turn: given, late, answers, cause };
}

/** The ask that an outside agent's refused message would have answered. */
export function findAskForRefusedMessage(
  context: AnswerContext,
  agent: Agent,
  { answers }: MessageTags,
  place: MessagePlace,
): Delivery | undefined {
  const named = answers === undefined ? undefined : context.ledger.store.get(answers);
  // The ask may be held, even for the reason that caused this refusal, and `inferredAsks` would then miss it.
  const wasSeen = ({ purpose, attempt, reason }: Delivery): boolean =>
    purpose === 'ask' && (attempt > 0 || reason === 'not_member' || reason === 'offline');
  const ask =
    named?.to === agent.pubkey
      ? named
      : (inferredAsks(context, agent, place)[0] ?? openInConversation(context, agent.pubkey, place).find(wasSeen));
  return ask?.purpose === 'ask' && acceptsAnswer(ask) ? ask : undefined;
}
