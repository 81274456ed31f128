// The real ledger over an in-memory store, with a clock that the test moves.

import type { Budget } from '../../src/ledger/budget.ts';
import { type Delivery, type RecipientStatus, sortBySeq } from '../../src/ledger/delivery.ts';
import type { Ask } from '../../src/ledger/envelopes.ts';
import type { Input } from '../../src/ledger/inputs.ts';
import { Ledger } from '../../src/ledger/ledger.ts';
import type { LedgerStore } from '../../src/ledger/ledger-store.ts';
import type { DeliveryChange, Notice } from '../../src/ledger/notices.ts';
import { applyToTurn, endTurn, recordReply, requestOf, turnOf, workOf } from '../../src/ledger/turns.ts';
import { isOpen } from '../../src/protocol/delivery.ts';
import type { TurnRef } from '../../src/protocol/message-tags.ts';
import { defaultTimers, type Timers } from '../../src/protocol/time.ts';

export const PEOPLE = ['ada', 'bo'];

interface SendOptions {
  thread?: string;
  within?: number;
  question?: boolean;
  cause?: Delivery;
  purpose?: 'ask' | 'fyi';
  onBehalf?: Ask['onBehalf'];
}

export class World {
  now = 1_000_000;
  readonly timers: Timers;
  readonly deliveries = new Map<string, Delivery>();
  readonly receipts: DeliveryChange[] = [];
  readonly notices: Notice[] = [];
  readonly slots: Record<string, number> = {};
  readonly #statuses: Record<string, Partial<RecipientStatus>> = {};
  readonly #budgets = new Map<string, Budget>();
  #seq = 0;

  readonly store: LedgerStore = {
    get: (id) => this.deliveries.get(id),
    put: (delivery) => this.deliveries.set(delivery.id, delivery),
    openTo: (to) => this.where((it) => it.to === to && isOpen(it.state)),
    causedBy: (id) => this.where((it) => it.cause === id),
    heldFor: (budget) => this.where((it) => it.hold === 'budget' && it.chain.budget === budget),
    budget: (id) => this.#budgets.get(id),
    putBudget: (budget) => this.#budgets.set(budget.id, budget),
    recipientStatus: ({ to }) => ({
      recipientType: PEOPLE.includes(to) ? 'person' : 'hosted',
      refusal: null,
      hold: null,
      until: null,
      ...this.#statuses[to],
    }),
    capacity: (agent) => ({ slots: this.slots[agent] ?? 1, closedTurnThreads: [] }),
    isAgent: (name) => !PEOPLE.includes(name),
    mergedInto: () => undefined,
    head: () => this.#seq,
  };

  constructor(timers: Partial<Timers> = {}) {
    this.timers = { ...defaultTimers, ...timers };
  }

  where(test: (delivery: Delivery) => boolean) {
    return sortBySeq([...this.deliveries.values()].filter(test));
  }

  /** One write. */
  write<Result>(change: (ledger: Ledger) => Result) {
    const ledger = new Ledger(this.store, this.now, this.timers);
    const result = change(ledger);
    const { changes, notices } = ledger.flush();
    this.receipts.push(...changes);
    this.notices.push(...notices);
    this.#seq += changes.length;
    return result;
  }

  /** `state: reason`, as it is now. */
  show({ id }: { id: string }) {
    const { state, reason } = this.get({ id });
    return reason ? `${state}: ${reason}` : state;
  }

  get({ id }: { id: string }) {
    return this.deliveries.get(id) as Delivery;
  }

  codes() {
    return this.notices.map(({ code }) => code);
  }

  resultsFor(agent: string) {
    return this.where(({ to, purpose }) => to === agent && purpose === 'result');
  }

  setStatus(name: string, status: Partial<RecipientStatus>) {
    this.#statuses[name] = { ...this.#statuses[name], ...status };
    this.write((ledger) => ledger.markForReview(name));
  }

  #deliver(ledger: Ledger, from: string, to: string, options: SendOptions) {
    const { thread, within = null, question = false, cause, purpose, onBehalf } = options;
    const message = `m${++this.#seq}`;
    const place = { channel: 'general', thread: thread ?? message };
    const person = PEOPLE.includes(from) ? from : 'ada';
    return ledger.deliver(
      { ...place, message, event: message, seq: this.#seq, from, to, person, cause, question, within, onBehalf },
      purpose,
    );
  }

  send(from: string, to: string, options: SendOptions = {}) {
    return this.write((ledger) => this.#deliver(ledger, from, to, options));
  }

  applyInput({ id }: { id: string }, input: Input) {
    this.write((ledger) => ledger.apply(id, input));
  }

  claim(agent: string): TurnRef[] {
    return this.write((ledger) => ledger.claimTurns(agent, 'host')).map(([first]) => ({
      delivery: first.id,
      attempt: first.attempt,
    }));
  }

  toTurn(ref: TurnRef, input: Input) {
    this.write((ledger) => applyToTurn(ledger, turnOf(this.store, ref), input));
  }

  report(ref: TurnRef, progress = {}) {
    this.toTurn(ref, { type: 'progress', holder: 'host', quietMs: 0, tool: null, approvals: [], ...progress });
  }

  /** Ends a turn with a final message that mentions these agents, or with none at all. Returns the asks that it made. */
  finish(ref: TurnRef, mentions: string[] | 'empty' = []) {
    return this.write((ledger) => {
      const first = this.get({ id: ref.delivery });
      const turn = turnOf(this.store, ref);
      const request = requestOf(this.store, first);
      // The relay refuses any write of an older attempt but its answer.
      if (turn.length === 0 && (!request || mentions.length > 0 || ledger.outstanding(request.id).length > 0))
        return [];
      const options = { thread: first.session.thread, cause: workOf(this.store, first) };
      const asks = mentions === 'empty' ? [] : mentions.map((to) => this.#deliver(ledger, first.to, to, options));
      if (request && mentions !== 'empty') recordReply(ledger, request, `answer${++this.#seq}`, turn);
      endTurn(ledger, turnOf(this.store, ref), mentions !== 'empty');
      return asks;
    });
  }

  /** Claims an agent's next turn and ends it. */
  work(agent: string, mentions: string[] | 'empty' = []) {
    const [turn] = this.claim(agent);
    if (!turn) throw new Error(`${agent} has nothing to take`);
    return this.finish(turn, mentions);
  }

  /** Moves the clock, and enforces each deadline at its time. */
  advance(ms: number, afterEach = () => undefined as unknown) {
    const end = this.now + ms;
    for (let sweeps = 0; ; sweeps++) {
      const at = Math.min(...[...this.deliveries.values()].map(({ next }) => next?.at ?? Number.POSITIVE_INFINITY));
      if (at > end) break;
      if (sweeps > 10_000) throw new Error('a deadline is never met');
      this.now = Math.max(this.now, at);
      const due = this.where(({ next }) => next !== null && next.at <= this.now);
      this.write((ledger) => due.map(({ id }) => ledger.apply(id, { type: 'tick' })));
      afterEach();
    }
    this.now = end;
  }
}
