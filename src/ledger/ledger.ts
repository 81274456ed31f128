import { type Cancellation, type Failure, isBad, isOpen, type Reason } from '../protocol/delivery.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { AutomaticTurn } from '../protocol/tasks.ts';
import type { Timers } from '../protocol/time.ts';
import { chargeBudget, newBudget } from './budget.ts';
import { isAgentWork } from './deadlines.ts';
import { type Delivery, deliveryId, type Envelope, sortBySeq } from './delivery.ts';
import {
  type Ask,
  askEnvelope,
  followUpEnvelope,
  handOverEnvelope,
  resultEnvelope,
  transferEnvelope,
} from './envelopes.ts';
import type { Input, StepContext } from './inputs.ts';
import type { LedgerStore } from './ledger-store.ts';
import { type DeliveryChange, type Notice, noticesFor } from './notices.ts';
import { nextTurns } from './queue.ts';
import { createDelivery, type Step, step } from './step.ts';
import { workOf } from './turns.ts';

/**
 * An ask that is cancelled for one of these reasons sends no result: the asker withdrew it, waits for another delivery
 * instead, or has had its own work cancelled.
 */
const REASONS_WITHOUT_RESULT: ReadonlyArray<Reason | null> = [
  'deleted',
  'unmentioned',
  'handed_over',
  'cause_cancelled',
];

/**
 * Runs `step` on the stored deliveries for one write, and applies every effect that follows: results, cancellations,
 * delegation and the order of each agent's queue. It does no I/O, and reads no clock.
 */
export class Ledger {
  readonly store: LedgerStore;
  readonly #now: number;
  readonly #timers: Timers;
  readonly #changes: DeliveryChange[] = [];
  readonly #agentsToReview = new Set<string>();
  /** Delegated deliveries to review, by id, each with the delivery that it caused and that closed last. */
  readonly #causesToReview = new Map<string, Delivery>();

  constructor(store: LedgerStore, now: number, timers: Timers) {
    this.store = store;
    this.#now = now;
    this.#timers = timers;
  }

  /** Creates a delivery for one recipient of a message. Give `queueLength` if the store has only part of the queue. */
  deliver(ask: Ask, purpose: 'ask' | 'fyi' = 'ask', queueLength?: number): Delivery {
    const { store } = this;
    const agents = { from: store.isAgent(ask.from), to: store.isAgent(ask.to) };
    const delivery = this.#enqueue(askEnvelope(ask, purpose, agents), ask.onBehalf?.by ?? ask.from, queueLength);
    if (delivery.corrects && delivery.state === 'queued') {
      const running = store
        .openTo(ask.to)
        .filter(({ state, session }) => state === 'working' && session.thread === ask.thread);
      for (const { id } of running) this.apply(id, { type: 'release' });
    }
    return delivery;
  }

  /** Gives an ask to another agent. The asker now waits for that agent, and is not woken by the change. */
  handOver(ask: Delivery, to: string, { by, detail }: { by: string; detail: string }): void {
    const earlier = this.store.get(deliveryId(ask.message, to));
    if (earlier) this.reopen(earlier, by);
    else this.#enqueue(handOverEnvelope(ask, to, this.store.head()), by);
    this.cancel(ask.id, 'handed_over', detail);
  }

  /**
   * Moves a delivery from a duplicate chat to the chat `to`. If that chat already has the same delivery, it keeps it.
   */
  transfer(delivery: Delivery, to: string, detail: string): void {
    const envelope = transferEnvelope(delivery, to);
    const isAsked = delivery.purpose === 'fyi' && this.store.get(deliveryId(delivery.message, to));
    if (!this.store.get(envelope.id) && !isAsked && delivery.from !== to)
      this.#create(envelope, delivery.hold === 'budget' ? 'budget' : null);
    this.cancel(delivery.id, 'handed_over', detail);
  }

  /** Creates a follow-up's delivery unless it exists, and says whether it is open. Cancelled work gets no follow-up. */
  followUp(earlier: Delivery, id: string): boolean {
    const envelope = followUpEnvelope(earlier, id, this.store.head());
    const isWanted = !earlier.isRebuilt && workOf(this.store, earlier).state !== 'cancelled';
    const delivery = this.store.get(envelope.id) ?? (isWanted ? this.#create(envelope, null) : undefined);
    return delivery !== undefined && isOpen(delivery.state);
  }

  /** Queues an automatic turn where the agent did the work of `earlier`. Feedback is external. */
  queueAutomaticTurn(earlier: Delivery, automatic: AutomaticTurn, { costsAsk = false } = {}): Delivery {
    const seq = this.store.head();
    const envelope = followUpEnvelope(earlier, `${automatic.type}-${seq}`, seq);
    const turn = { ...envelope, automatic, handedOver: workOf(this.store, earlier).handedOver };
    const obstacle = costsAsk && !this.#chargeBudget(envelope) ? 'budget' : null;
    if (automatic.type !== 'feedback') return this.#create(turn, obstacle);
    const chain = { ...turn.chain, external: turn.chain.external ?? 'pull_request' };
    return this.#create({ ...turn, chain }, obstacle);
  }

  /** Applies one input to a delivery. */
  apply(id: string, input: Input): Delivery | undefined {
    const delivery = this.store.get(id);
    return delivery && this.#record(delivery, step(delivery, input, this.#context(delivery, delivery.behind)));
  }

  /**
   * Cancels a delivery and all that it caused. A closed delivery keeps its outcome, but its open asks are cancelled.
   */
  cancel(id: string, reason: Cancellation, detail: string | null = null): void {
    const before = this.store.get(id)?.state;
    if (this.apply(id, { type: 'cancel', reason, detail })?.state === before) this.#cancelCaused(id);
  }

  /**
   * Reopens a delivery that ended badly. If an agent does so, that counts against the chain's budget like a new ask.
   */
  reopen(delivery: Delivery, by: string, consent: NostrEvent | null = null): void {
    if (!isBad(delivery.state) || delivery.isRebuilt) return;
    const overBudget = this.store.isAgent(by) && !this.#chargeBudget(delivery);
    // The asks that its recipient made are still open, and must not be made again.
    const waits = !delivery.claim && this.outstanding(delivery.id).length > 0;
    this.apply(delivery.id, { type: 'reopen', hold: overBudget ? 'budget' : waits ? 'delegated' : null, consent });
  }

  /** Gives a chain a new budget, and releases as many of its held asks as that covers. */
  resume(budget: string): void {
    this.store.putBudget(newBudget(budget, this.#now));
    for (const [index, held] of sortBySeq(this.store.heldFor(budget)).entries()) {
      // The first ask is always released, so that a budget of 0 means "a person releases each ask".
      if (this.#chargeBudget(held) || index === 0) this.apply(held.id, { type: 'unhold' });
    }
  }

  /** Notes that a recipient's status may have changed, so that `flush` reviews its deliveries. */
  markForReview(recipient: string): void {
    this.#agentsToReview.add(recipient);
  }

  /** Hands an agent's next turns to a host. Policy is checked again first. */
  claimTurns(agent: string, holder: string): Delivery[][] {
    const take = (turn: Delivery[]): Delivery[] => {
      const taken: Delivery[] = [];
      for (const { id } of turn) {
        const claimed = this.apply(id, { type: 'claim', holder, turn: taken[0]?.id ?? id });
        if (claimed?.state === 'working') taken.push(claimed);
      }
      return taken;
    };
    return this.#review(agent)
      .map(take)
      .filter((turn) => turn.length > 0);
  }

  /** The open asks and unread results that a delivery waits for before it can be answered, except those in `turn`. */
  outstanding(id: string, turn: Delivery[] = []): Delivery[] {
    return this.store
      .causedBy(id)
      .filter(({ state, awaited, purpose }) => isOpen(state) && (awaited || purpose === 'result'))
      .filter((open) => !turn.some((taken) => taken.id === open.id));
  }

  /** Runs pending reviews until nothing changes, and returns the receipts and notices to post. */
  flush(): { changes: DeliveryChange[]; notices: Notice[] } {
    while (this.#causesToReview.size + this.#agentsToReview.size > 0) {
      for (const [cause, last] of this.#causesToReview) {
        this.#causesToReview.delete(cause);
        this.#reviewDelegation(cause, last);
      }
      for (const agent of [...this.#agentsToReview]) this.#review(agent);
    }
    const changes = this.#changes.splice(0);
    return { changes, notices: noticesFor(changes, (recipient) => this.store.openTo(recipient)) };
  }

  #context(delivery: Envelope, behind: boolean): StepContext {
    return { now: this.#now, timers: this.#timers, recipient: { ...this.store.recipientStatus(delivery), behind } };
  }

  #chargeBudget({ id, chain, cause, handedOver }: Envelope): boolean {
    // A missing cause does not show this: a workflow's ask has no cause either, but may continue a chain.
    const beginsChain = id === chain.id || (handedOver && cause === null);
    const before = this.store.budget(chain.budget) ?? newBudget(chain.budget, this.#now);
    const after = chargeBudget(before, this.#timers.budget, {
      now: this.#now,
      uncaused: beginsChain && chain.budget !== chain.id,
    });
    if (after) this.store.putBudget(after);
    return after !== null;
  }

  /** Only asks to an agent count against the queue limit. They also count against the budget if an agent makes them. */
  #enqueue(envelope: Envelope, by: string, queueLength?: number): Delivery {
    const { store } = this;
    if (envelope.purpose !== 'ask' || !store.isAgent(envelope.to)) return this.#create(envelope, null);
    if (store.isAgent(by) && !this.#chargeBudget(envelope)) return this.#create(envelope, 'budget');
    const length = queueLength ?? store.openTo(envelope.to).filter(({ purpose }) => purpose !== 'fyi').length;
    return this.#create(envelope, length >= this.#timers.queue ? 'queue_full' : null);
  }

  #create(envelope: Envelope, obstacle: 'budget' | 'queue_full' | null): Delivery {
    const first = createDelivery(envelope, obstacle, this.#context(envelope, false));
    if (!isAgentWork(first.delivery)) return this.#record(null, first);
    const open = this.store.openTo(envelope.to);
    const isBehind =
      first.delivery.state === 'queued' &&
      this.#planTurns(envelope.to, [...open, first.delivery]).isBehind(first.delivery);
    const wasMarked = this.#agentsToReview.has(envelope.to);
    const delivery = this.#record(
      null,
      isBehind ? createDelivery(envelope, obstacle, this.#context(envelope, true)) : first,
    );
    // A delivery that joins the end of a queue changes nothing for those before it, so they need no review.
    if (!wasMarked && open.every(({ seq }) => seq < delivery.seq)) this.#agentsToReview.delete(envelope.to);
    return delivery;
  }

  #record(before: Delivery | null, { delivery, effects }: Step): Delivery {
    if (delivery === before) return delivery;
    this.store.put(delivery);
    for (const effect of effects) {
      if (effect.type === 'receipt') this.#changes.push({ delivery, notice: effect.notice, verdict: effect.verdict });
      else if (effect.type === 'result') this.#sendResult(delivery);
      else this.#cancelCaused(delivery.id);
    }
    if (effects.length > 0 && isAgentWork(delivery)) this.markForReview(delivery.to);
    if (effects.length > 0 && delivery.cause && !isOpen(delivery.state))
      this.#causesToReview.set(delivery.cause, delivery);
    return delivery;
  }

  #sendResult(ask: Delivery): void {
    const { store } = this;
    const work = ask.cause === null ? undefined : store.get(ask.cause);
    const wantsResult =
      store.isAgent(ask.from) && !REASONS_WITHOUT_RESULT.includes(ask.reason) && work?.state !== 'cancelled';
    // A workflow asks in its author's name, even when triggered by someone whom that agent does not accept work from.
    // The result must not let that person wake the agent.
    const isUnwanted =
      !work && ask.chain.parties && store.recipientStatus({ ...ask, to: ask.from }).refusal === 'not_allowed';
    if (!wantsResult || isUnwanted) return;
    const [result, mergedInto] = [resultEnvelope(ask, work, store.head()), store.mergedInto(ask.from)];
    this.#create(mergedInto ? transferEnvelope(result, mergedInto) : result, null);
  }

  #cancelCaused(id: string): void {
    for (const caused of this.store.causedBy(id)) this.cancel(caused.id, 'cause_cancelled');
  }

  /**
   * Once a delegated delivery has nothing left to wait for, it fails if the turn that read its last result failed.
   * Otherwise it gets a new turn.
   */
  #reviewDelegation(id: string, last: Delivery): void {
    if (this.store.get(id)?.hold !== 'delegated' || this.outstanding(id).length > 0) return;
    const { purpose, state, reason, detail, refusalReason } = last;
    if (purpose === 'result' && state === 'failed') {
      this.apply(id, { type: 'fault', reason: reason as Failure, detail, refusalReason, retry: false });
    } else {
      this.apply(id, { type: 'unhold' });
    }
  }

  #planTurns(agent: string, open: Delivery[]): { turns: Delivery[][]; isBehind: (delivery: Delivery) => boolean } {
    const isHeld = (delivery: Delivery): boolean => {
      const { hold, refusal } = this.store.recipientStatus(delivery);
      return (delivery.hold ?? hold) !== null || refusal === 'left' || (refusal !== null && !delivery.consent);
    };
    const turns = nextTurns(open, this.store.capacity(agent), isHeld);
    const next = new Set(turns.flat().map(({ id }) => id));
    const isBehind = (delivery: Delivery): boolean =>
      isAgentWork(delivery) && delivery.retryAt === null && !next.has(delivery.id) && !isHeld(delivery);
    return { turns, isBehind };
  }

  /** Updates each open delivery with its recipient's status, and returns the turns that could start. */
  #review(agent: string): Delivery[][] {
    const open = this.store.openTo(agent);
    const { turns, isBehind } = this.#planTurns(agent, open);
    this.#agentsToReview.delete(agent);
    for (const delivery of open) {
      // An earlier step in this loop may have cancelled this delivery.
      const current = this.store.get(delivery.id) ?? delivery;
      this.#record(current, step(current, { type: 'review' }, this.#context(current, isBehind(current))));
    }
    return turns;
  }
}
