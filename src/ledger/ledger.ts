import { type Cancellation, type Failure, isBad, isOpen, type Reason } from '../protocol/delivery.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Timers } from '../protocol/time.ts';
import { freshBudget, spend } from './budget.ts';
import { isWatched } from './deadlines.ts';
import { type Delivery, deliveryId, type Envelope, inOrder } from './delivery.ts';
import { type Ask, askEnvelope, handedEnvelope, passedEnvelope, resultEnvelope } from './envelopes.ts';
import type { Input, StepContext } from './inputs.ts';
import type { LedgerStore } from './ledger-store.ts';
import { type DeliveryChange, type Notice, noticesFor } from './notices.ts';
import { nextTurns } from './queue.ts';
import { begin, type Step, step } from './step.ts';

/** The asker withdrew these itself, or waits for another delivery in their place, or is not to work any more. */
const NO_NEWS: ReadonlyArray<Reason | null> = ['deleted', 'unmentioned', 'handed_over', 'cause_cancelled'];

/**
 * Runs `step` over the books for one write, and follows each effect to its end: results, cancellations, delegation
 * and the order of each agent's queue. It does no I/O, and reads no clock.
 */
export class Ledger {
  readonly store: LedgerStore;
  readonly #now: number;
  readonly #timers: Timers;
  readonly #changes: DeliveryChange[] = [];
  readonly #agentsToReview = new Set<string>();
  /** Delegating deliveries, each with the last of its own that closed. */
  readonly #causesToReview = new Map<string, Delivery>();

  constructor(store: LedgerStore, now: number, timers: Timers) {
    this.store = store;
    this.#now = now;
    this.#timers = timers;
  }

  /** Makes a delivery for one recipient of a message. */
  deliver(ask: Ask, purpose: 'ask' | 'fyi' = 'ask'): Delivery {
    const { store } = this;
    const agents = { from: store.isAgent(ask.from), to: store.isAgent(ask.to) };
    const delivery = this.#enqueue(askEnvelope(ask, purpose, agents), ask.onBehalf?.by ?? ask.from);
    if (delivery.corrects && delivery.state === 'queued') {
      const running = store
        .openTo(ask.to)
        .filter(({ state, session }) => state === 'working' && session.thread === ask.thread);
      for (const { id } of running) this.apply(id, { type: 'release' });
    }
    return delivery;
  }

  /** Gives an ask to another agent. Whoever waits for it now waits for that one, and is not woken by the change. */
  handOver(ask: Delivery, to: string, { by, detail }: { by: string; detail: string }): void {
    const earlier = this.store.get(deliveryId(ask.message, to));
    if (earlier) this.reopen(earlier, by);
    else this.#enqueue(handedEnvelope(ask, to, this.store.head()), by);
    this.cancel(ask.id, 'handed_over', detail);
  }

  /** Moves any delivery to a chat that is the same as its recipient. Where both have one, that chat's own stands. */
  pass(delivery: Delivery, to: string, detail: string): void {
    const envelope = passedEnvelope(delivery, to);
    const isAsked = delivery.purpose === 'fyi' && this.store.get(deliveryId(delivery.message, to));
    if (!this.store.get(envelope.id) && !isAsked && delivery.from !== to)
      this.#begin(envelope, delivery.hold === 'budget' ? 'budget' : null);
    this.cancel(delivery.id, 'handed_over', detail);
  }

  /** Gives a delivery one input. */
  apply(id: string, input: Input): Delivery | undefined {
    const delivery = this.store.get(id);
    return delivery && this.#record(delivery, step(delivery, input, this.#context(delivery, delivery.behind)));
  }

  /** Cancels a delivery and all that it caused. One that has an outcome keeps it, but may have left asks behind. */
  cancel(id: string, reason: Cancellation, detail: string | null = null): void {
    const before = this.store.get(id)?.state;
    if (this.apply(id, { type: 'cancel', reason, detail })?.state === before) this.#cancelCaused(id);
  }

  /** Reopens a bad outcome. An agent pays for that from its chain's budget, as for a new ask. */
  reopen(delivery: Delivery, by: string, consent: NostrEvent | null = null): void {
    if (!isBad(delivery.state)) return;
    const overBudget = this.store.isAgent(by) && !this.#spend(delivery);
    // What it has asked for is still being done, and must not be asked for again.
    const waits = !delivery.claim && this.outstanding(delivery.id).length > 0;
    this.apply(delivery.id, { type: 'reopen', hold: overBudget ? 'budget' : waits ? 'delegated' : null, consent });
  }

  /** Gives a chain a new budget, which the asks that it holds draw on first. */
  resume(budget: string): void {
    this.store.putBudget(freshBudget(budget, this.#now));
    for (const [index, held] of inOrder(this.store.heldFor(budget)).entries()) {
      // The first always goes, so that a budget of 0 means "a person passes each ask".
      if (this.#spend(held) || index === 0) this.apply(held.id, { type: 'unhold' });
    }
  }

  /** Says that how a recipient stands may have changed. */
  touch(recipient: string): void {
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

  /** The open asks and unread results that stand between a delivery and its answer, but for those that `turn` reads. */
  outstanding(id: string, turn: Delivery[] = []): Delivery[] {
    return this.store
      .causedBy(id)
      .filter(({ state, awaited, purpose }) => isOpen(state) && (awaited || purpose === 'result'))
      .filter((open) => !turn.some((taken) => taken.id === open.id));
  }

  /** Brings everything to rest, and gives the receipts and notices that are due. */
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

  #spend({ id, chain, cause, handedOver }: Envelope): boolean {
    // A workflow's ask has no cause either, but may continue a chain.
    const beginsChain = id === chain.id || (handedOver && cause === null);
    const before = this.store.budget(chain.budget) ?? freshBudget(chain.budget, this.#now);
    const after = spend(before, this.#timers.budget, {
      now: this.#now,
      uncaused: beginsChain && chain.budget !== chain.id,
    });
    if (after) this.store.putBudget(after);
    return after !== null;
  }

  /** Only asks that wake an agent count against its queue, and against the budget if an agent makes them. */
  #enqueue(envelope: Envelope, by: string): Delivery {
    const { store } = this;
    if (envelope.purpose !== 'ask' || !store.isAgent(envelope.to)) return this.#begin(envelope, null);
    if (store.isAgent(by) && !this.#spend(envelope)) return this.#begin(envelope, 'budget');
    const queue = store.openTo(envelope.to).filter(({ purpose }) => purpose !== 'fyi');
    return this.#begin(envelope, queue.length >= this.#timers.queue ? 'queue_full' : null);
  }

  #begin(envelope: Envelope, obstacle: 'budget' | 'queue_full' | null): Delivery {
    const first = begin(envelope, obstacle, this.#context(envelope, false));
    if (first.delivery.state !== 'queued' || !isWatched(first.delivery)) return this.#record(null, first);
    const { isBehind } = this.#lineUp(envelope.to, [...this.store.openTo(envelope.to), first.delivery]);
    return this.#record(
      null,
      isBehind(first.delivery) ? begin(envelope, obstacle, this.#context(envelope, true)) : first,
    );
  }

  #record(before: Delivery | null, { delivery, effects }: Step): Delivery {
    if (delivery === before) return delivery;
    this.store.put(delivery);
    for (const effect of effects) {
      if (effect.type === 'receipt') this.#changes.push({ delivery, notice: effect.notice });
      else if (effect.type === 'result') this.#report(delivery);
      else this.#cancelCaused(delivery.id);
    }
    if (effects.length > 0 && isWatched(delivery)) this.touch(delivery.to);
    if (effects.length > 0 && delivery.cause && !isOpen(delivery.state))
      this.#causesToReview.set(delivery.cause, delivery);
    return delivery;
  }

  #report(ask: Delivery): void {
    const { store } = this;
    const work = ask.cause === null ? undefined : store.get(ask.cause);
    const isNews = store.isAgent(ask.from) && !NO_NEWS.includes(ask.reason) && work?.state !== 'cancelled';
    // A workflow asks in its author's name, also for those whom that agent does not answer. They must not wake it.
    const isUnwanted =
      !work && ask.chain.parties && store.recipientStatus({ ...ask, to: ask.from }).refusal === 'not_allowed';
    if (!isNews || isUnwanted) return;
    const [result, mergedInto] = [resultEnvelope(ask, work, store.head()), store.mergedInto(ask.from)];
    this.#begin(mergedInto ? passedEnvelope(result, mergedInto) : result, null);
  }

  #cancelCaused(id: string): void {
    for (const caused of this.store.causedBy(id)) this.cancel(caused.id, 'cause_cancelled');
  }

  /** A delegated delivery with nothing left to wait for fails with its last turn, or else gets a turn of its own. */
  #reviewDelegation(id: string, last: Delivery): void {
    if (this.store.get(id)?.hold !== 'delegated' || this.outstanding(id).length > 0) return;
    const { purpose, state, reason, detail, refusalReason } = last;
    if (purpose === 'result' && state === 'failed') {
      this.apply(id, { type: 'fault', reason: reason as Failure, detail, refusalReason, retry: false });
    } else {
      this.apply(id, { type: 'unhold' });
    }
  }

  #lineUp(agent: string, open: Delivery[]): { turns: Delivery[][]; isBehind: (delivery: Delivery) => boolean } {
    const isHeld = (delivery: Delivery): boolean => {
      const { hold, refusal } = this.store.recipientStatus(delivery);
      return (delivery.hold ?? hold) !== null || refusal === 'left' || (refusal !== null && !delivery.consent);
    };
    const turns = nextTurns(open, this.store.capacity(agent), isHeld);
    const next = new Set(turns.flat().map(({ id }) => id));
    const isBehind = (delivery: Delivery): boolean =>
      isWatched(delivery) && delivery.retryAt === null && !next.has(delivery.id) && !isHeld(delivery);
    return { turns, isBehind };
  }

  /** Tells each open delivery how its recipient stands, and gives the turns that could begin. */
  #review(agent: string): Delivery[][] {
    const open = this.store.openTo(agent);
    const { turns, isBehind } = this.#lineUp(agent, open);
    this.#agentsToReview.delete(agent);
    for (const delivery of open) {
      // An earlier step in this loop may have reached it, by way of a cancellation.
      const current = this.store.get(delivery.id) ?? delivery;
      this.#record(current, step(current, { type: 'review' }, this.#context(current, isBehind(current))));
    }
    return turns;
  }
}
