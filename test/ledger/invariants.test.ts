// Random histories of three agents, with faults. LEDGER_SEED and LEDGER_RUNS explore further.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAgentWork } from '../../src/ledger/deadlines.ts';
import type { Delivery } from '../../src/ledger/delivery.ts';
import { workOf } from '../../src/ledger/turns.ts';
import { isBad, isOpen } from '../../src/protocol/delivery.ts';
import type { TurnRef } from '../../src/protocol/message-tags.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/protocol/time.ts';
import { PEOPLE, World } from './world.ts';

const AGENTS = ['one', 'two', 'three'];
const BUDGET = 4;
const settings = { seed: Number(process.env.LEDGER_SEED ?? 1), numRuns: Number(process.env.LEDGER_RUNS ?? 300) };

const agent = fc.constantFrom(...AGENTS);
const pick = fc.nat(3);
const weighted = <Fields extends Record<string, fc.Arbitrary<unknown>>>(
  weight: number,
  type: string,
  fields: Fields,
) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const step = fc.oneof(
  weighted(6, 'send', {
    from: fc.constantFrom(...PEOPLE, ...AGENTS),
    to: fc.constantFrom(...AGENTS, ...AGENTS, 'bo'),
    thread: fc.constantFrom('a', 'b', undefined),
    within: fc.constantFrom(undefined, undefined, MINUTE),
    question: fc.boolean(),
  }),
  weighted(8, 'claim', { agent }),
  weighted(8, 'finish', { pick, mentions: fc.oneof(fc.subarray(AGENTS), fc.constant([]), fc.constant('empty')) }),
  weighted(2, 'askByTool', { pick, agent }),
  weighted(2, 'report', {
    pick,
    quietMs: fc.constantFrom(0, 3 * MINUTE, HOUR),
    tool: fc.constantFrom(null, 'make'),
    approvals: fc.constantFrom([], [{ id: 'request', command: 'make' }]),
  }),
  weighted(3, 'end', {
    pick,
    input: fc.constantFrom(
      { type: 'release' },
      { type: 'lease_expired' },
      { type: 'fault', reason: 'attempts', detail: null, retry: true },
      { type: 'fault', reason: 'runtime_error', detail: null, retry: false },
    ),
  }),
  weighted(3, 'setStatus', {
    agent,
    hold: fc.constantFrom(null, null, null, 'offline', 'stopped', 'quota', 'not_member'),
    refusal: fc.constantFrom(null, null, null, null, null, 'not_allowed', 'left'),
  }),
  weighted(3, 'steer', { pick: fc.nat(8), verb: fc.constantFrom('cancel', 'retry', 'resume', 'ack') }),
  weighted(3, 'advance', { ms: fc.constantFrom(SECOND, MINUTE, 6 * MINUTE, HOUR, 4 * DAY) }),
);
const history = fc.array(step, { minLength: 10, maxLength: 80, size: 'max' });

class Run {
  readonly world = new World({ budget: BUDGET, queue: 6, attempts: 2 });
  /** Every turn ever handed out, newest first, so that older attempts keep acting too. */
  readonly turns: TurnRef[] = [];
  /** The budgets that a person has added to. */
  readonly toppedUp = new Set<string>();
  #before = new Map<string, Delivery>();

  apply(it) {
    const { world } = this;
    const turn = this.turns[it.pick];
    const taken = turn && world.get({ id: turn.delivery });
    const others = (names) => (names === 'empty' ? names : names.filter((name) => name !== taken.to));
    if (it.type === 'send' && it.from !== it.to) world.send(it.from, it.to, it);
    if (it.type === 'claim') this.claim(it.agent);
    if (it.type === 'finish' && turn) world.finish(turn, others(it.mentions));
    if (it.type === 'askByTool' && taken?.state === 'working' && taken.to !== it.agent) {
      world.send(taken.to, it.agent, { cause: workOf(world.store, taken) });
    }
    if (it.type === 'report' && turn) world.report(turn, { ...it, type: 'progress' });
    if (it.type === 'end' && turn) world.toTurn(turn, it.input);
    if (it.type === 'setStatus') world.setStatus(it.agent, { hold: it.hold, refusal: it.refusal });
    if (it.type === 'steer') this.steer(it.verb, world.where(() => true).at(-1 - it.pick));
    if (it.type === 'advance') world.advance(it.ms, () => this.check());
    this.check();
  }

  claim(agent: string) {
    const { world } = this;
    const running = world.where(({ to, state }) => to === agent && state === 'working');
    const claimed = world.claim(agent);
    expect(claimed.length, 'one turn at a time').toBeLessThanOrEqual(running.length > 0 ? 0 : 1);
    this.turns.unshift(...claimed);
    return claimed;
  }

  steer(verb: string, delivery: Delivery | undefined) {
    if (!delivery) return;
    if (verb === 'resume' || verb === 'retry') this.toppedUp.add(delivery.chain.budget);
    this.world.write((ledger) => {
      if (verb === 'cancel') ledger.cancel(delivery.id, 'by_request');
      if (verb === 'ack') ledger.apply(delivery.id, { type: 'ack' });
      if (verb === 'retry') ledger.reopen(delivery, 'ada');
      if (verb === 'resume') ledger.resume(delivery.chain.budget);
    });
  }

  check() {
    const { world } = this;
    const broken = world
      .where(() => true)
      .flatMap((delivery) => {
        const before = this.#before.get(delivery.id);
        const failed = Object.entries(this.#rules(delivery, before)).filter(([, holds]) => !holds);
        return failed.map(
          ([rule]) =>
            `${rule}: the ${delivery.purpose} for ${delivery.to} went from ${before?.state} to ${world.show(delivery)}`,
        );
      });
    expect(broken).toEqual([]);
    expect(world.deliveries.size, 'nothing is dropped').toBeGreaterThanOrEqual(this.#before.size);
    this.#before = new Map(world.deliveries);
  }

  #rules(delivery: Delivery, before: Delivery | undefined): Record<string, boolean> {
    const { world } = this;
    const { id, state, reason, purpose, to } = delivery;
    const receipts = world.receipts.filter((receipt) => receipt.delivery.id === id).map((receipt) => receipt.delivery);
    const caused = world.store.causedBy(id);
    const cause = delivery.cause === null ? undefined : world.get({ id: delivery.cause });
    const justEnded = !isOpen(state) && before?.state !== state;
    const noticed = (code: unknown) =>
      world.notices.some(
        (it) => it.code === code && it.deliveries.some((other) => other.to === to && other.thread === delivery.thread),
      );
    const spent = world.where(
      (it) =>
        it.chain.budget === id &&
        it.purpose === 'ask' &&
        it.recipientType !== 'person' &&
        it.cause !== null &&
        it.attempt > 0,
    );
    return {
      'nothing waits without a deadline': !isOpen(state) || !isAgentWork(delivery) || delivery.next !== null,
      'an outcome has no deadline': isOpen(state) || delivery.next === null,
      'one answer': !before?.answer || before.answer === delivery.answer,
      'a good outcome is final': !(before?.state === 'answered' || before?.state === 'acked') || before.state === state,
      'cancelled is never answered': !(before?.state === 'cancelled' && state === 'answered'),
      'receipts are numbered without gaps': receipts.every((receipt, index) => receipt.revision === index + 1),
      'the last receipt is true': receipts.at(-1)?.state === state && receipts.at(-1)?.reason === reason,
      'a hold has a notice in its thread': state !== 'held' || reason === 'delegated' || noticed(reason),
      'a bad outcome has a notice in its thread':
        !isBad(state) || (state === 'cancelled' && purpose === 'result') || noticed(state),
      'delegated waits for something':
        reason !== 'delegated' || !isOpen(state) || caused.some((it) => isOpen(it.state)),
      'an agent gets each outcome of its ask':
        !(justEnded && purpose === 'ask' && delivery.awaited && AGENTS.includes(delivery.from)) ||
        cause?.state === 'cancelled' ||
        reason === 'cause_cancelled' ||
        world.resultsFor(delivery.from).some(({ about }) => about?.ask === id && about.state === state),
      'a result makes no result': purpose !== 'result' || world.where(({ about }) => about?.ask === id).length === 0,
      'cancelling reaches what it caused':
        !(justEnded && state === 'cancelled') || caused.every((it) => !isOpen(it.state)),
      'working means a lease is held': state !== 'working' || delivery.claim !== null,
      'a chain stays within its budget': this.toppedUp.has(id) || spent.length <= BUDGET,
    };
  }

  open() {
    return this.world.where((delivery) => isOpen(delivery.state) && isAgentWork(delivery));
  }
}

function runOf(steps) {
  const run = new Run();
  for (const it of steps) run.apply(it);
  return run;
}

test('the invariants hold at every step, and if nobody acts any more, every delivery still reaches an outcome', () => {
  const reached = new Set<string>();
  fc.assert(
    fc.property(history, (steps) => {
      const run = runOf(steps);
      // An ask expires, and then the result that says so.
      run.world.advance(2 * 72 * HOUR, () => run.check());
      expect(run.open().map((delivery) => run.world.show(delivery))).toEqual([]);
      for (const { delivery } of run.world.receipts) reached.add(delivery.reason ?? delivery.state);
    }),
    settings,
  );
  // Otherwise the histories would cover too few cases to prove much.
  const wanted =
    'answered acked busy retrying delegated budget stalled approval attempts empty_answer queue_full cause_cancelled left';
  expect([...reached]).toEqual(expect.arrayContaining(wanted.split(' ')));
});

test('once the faults stop, all that is open is answered or read, and nothing expires', () => {
  fc.assert(
    fc.property(history, (steps) => {
      const run = runOf(steps);
      const { world } = run;
      for (const name of AGENTS) world.setStatus(name, { hold: null, refusal: null });
      const open = run.open().filter(({ expiresAt }) => (expiresAt ?? 0) > world.now + HOUR);
      for (const turn of run.turns) world.toTurn(turn, { type: 'release' });

      for (let round = 0; round < 100 && run.open().length > 0; round++) {
        for (const question of world.store.openTo('bo')) run.steer('ack', question);
        for (const held of world.where(({ hold }) => hold === 'budget')) run.steer('resume', held);
        for (const turn of AGENTS.flatMap((name) => run.claim(name))) world.finish(turn);
        world.advance(10 * SECOND);
        run.check();
      }
      expect(run.open().map((delivery) => run.world.show(delivery))).toEqual([]);
      expect(
        open.map((delivery) => world.show(delivery)).filter((shown) => shown !== 'answered' && shown !== 'acked'),
      ).toEqual([]);
    }),
    settings,
  );
});
