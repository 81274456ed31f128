// Builds the envelope for each way that a delivery can be created.
import { type Chain, type Delivery, deliveryId, type Envelope, type Place } from './delivery.ts';

export interface Ask extends Place, Pick<Envelope, 'message' | 'seq' | 'from' | 'to' | 'within'> {
  /** The event that creates the delivery: the message, or an edit of it. */
  event: string;
  /** The person behind the sender: the sender, or its owner. */
  person: string;
  /** For an ask that begins a chain. */
  resetKeys?: Chain['resetKeys'];
  /** What the sender was working on. */
  cause: Delivery | undefined;
  /**
   * For an ask with no cause: the prompt that a person typed in the sender's chat. One prompt's asks share a budget.
   */
  prompt?: string;
  /** The task that an ask with no cause joins, if that is not its thread's own. */
  task?: string;
  /** For an ask with no cause: the workflows that it follows from. */
  workflows?: string[];
  question: boolean;
  /** Whether the ask interrupts the recipient's turn in its thread. The caller has checked that this is allowed. */
  interrupts?: boolean;
  /** For a workflow's ask: the chain that it continues, and the member who counts as the asker for the budget. */
  onBehalf?: { chain: Partial<Chain>; by: string };
}

const defaults = { about: null, corrects: false, handedOver: false };

/** `agents` says which of the two sides are agents. */
export function askEnvelope(ask: Ask, purpose: 'ask' | 'fyi', agents: { from: boolean; to: boolean }): Envelope {
  const {
    event,
    person,
    resetKeys,
    cause,
    prompt,
    question,
    interrupts = false,
    onBehalf,
    workflows = [],
    ...given
  } = ask;
  // An edit can turn an fyi into an ask, so the two need different ids.
  const id = purpose === 'ask' ? deliveryId(ask.message, ask.to) : deliveryId(ask.message, ask.to, purpose);
  const agentsBudget = prompt ? deliveryId(ask.from, 'prompt', prompt) : ask.from;
  const wakes = purpose === 'ask' && agents.to;
  const chain = cause?.chain ?? {
    id,
    origin: person,
    event,
    budget: agents.from ? agentsBudget : id,
    ...(resetKeys && { resetKeys }),
    ...(workflows.length > 0 && { workflows }),
    ...onBehalf?.chain,
  };
  return {
    ...defaults,
    ...given,
    id,
    purpose,
    chain,
    cause: cause?.id ?? null,
    task: cause?.task ?? ask.task ?? ask.thread,
    session: { channel: ask.channel, thread: ask.thread },
    awaited: wakes || question,
    // A correction would carry external text into the turn that it joins.
    corrects: wakes && interrupts && !chain.external,
  };
}

export function handOverEnvelope(ask: Envelope, to: string, seq: number): Envelope {
  const { message, channel, thread, from, chain, cause, task, session, within } = ask;
  const same = { message, channel, thread, from, chain, cause, task, session, within };
  return {
    ...defaults,
    ...same,
    id: deliveryId(message, to),
    purpose: 'ask',
    seq,
    to,
    awaited: true,
    handedOver: true,
  };
}

/** Copies a delivery for another chat of the same person. A copied result loses its link to the work that caused it. */
export function transferEnvelope(delivery: Envelope, to: string): Envelope {
  const { id, purpose, seq, awaited, about } = delivery;
  const handed = handOverEnvelope(delivery, to, seq);
  if (purpose === 'ask') return handed;
  const own = purpose === 'fyi' ? deliveryId(delivery.message, to, purpose) : deliveryId(id, to);
  return { ...handed, id: own, purpose, awaited, about, cause: null };
}

/** A result wakes the agent that asked, in the session where that agent was working when it asked. */
export function resultEnvelope(ask: Delivery, work: Delivery | undefined, seq: number): Envelope {
  const { channel, thread, chain, cause, state, reason, answer } = ask;
  return {
    ...defaults,
    id: deliveryId(ask.id, 'result', ask.revision),
    purpose: 'result',
    message: answer ?? ask.message,
    seq,
    channel,
    thread,
    from: ask.to,
    to: ask.from,
    chain,
    cause,
    task: ask.task,
    session: (work ?? ask).session,
    awaited: false,
    about: { ask: ask.id, state, reason, answer },
    within: null,
  };
}

/** Gives an agent a turn in which to post what it did after the turn of `earlier` had ended. */
export function followUpEnvelope(earlier: Delivery, followUp: string, seq: number): Envelope {
  const { message, to, chain, task, session } = earlier;
  const id = deliveryId(earlier.id, 'follow-up', followUp);
  return {
    ...defaults,
    ...session,
    id,
    purpose: 'result',
    message,
    seq,
    from: to,
    to,
    chain,
    cause: null,
    task,
    session,
    awaited: false,
    within: null,
    followUp,
  };
}
