import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/protocol/time.ts';
import { World } from './world.ts';

const fatalError = { type: 'fault', reason: 'runtime_error', detail: 'boom', retry: false } as const;
const cancel = { type: 'cancel', reason: 'by_request', detail: null } as const;

function delegated(...to: string[]) {
  const world = new World();
  const ask = world.send('ada', 'lead');
  return { world, ask, asks: world.work('lead', to) };
}

describe('delegation', () => {
  test('the turn that leaves nothing open gives the answer', () => {
    const { world, ask } = delegated('one', 'two');
    for (const helper of ['one', 'two']) {
      expect(world.show(ask)).toBe('held: delegated');
      world.work(helper);
      world.work('lead');
    }
    expect([world.show(ask), ...world.resultsFor('lead').map((it) => it.state)]).toEqual([
      'answered',
      'acked',
      'acked',
    ]);
    expect(world.notices).toEqual([]);
  });

  test('a turn takes all the results that wait', () => {
    const { world, ask } = delegated('one', 'two');
    world.work('one');
    world.work('two');
    world.work('lead');
    expect(world.show(ask)).toBe('answered');
  });

  test('a result that comes during a turn is unread, so that turn gives no answer', () => {
    const { world, ask } = delegated('one', 'two');
    world.work('one');
    const [turn] = world.claim('lead');
    world.work('two');
    world.finish(turn);
    expect(world.show(ask)).toBe('held: delegated');
  });

  test('the asker is woken once when its ask escalates, and again by the outcome', () => {
    const { world, asks } = delegated('one');
    world.setStatus('one', { hold: 'offline' });
    world.advance(5 * MINUTE);
    world.work('lead', 'empty');
    world.setStatus('one', { hold: null });
    world.report(world.claim('one')[0]);
    world.setStatus('one', { hold: 'offline' });
    world.advance(HOUR);
    expect(world.get(asks[0]).escalations).toBe(2);
    world.applyInput(asks[0], fatalError);
    expect(world.resultsFor('lead').map(({ about }) => about?.state)).toEqual(['held', 'failed']);
  });

  test('nothing of a restored chain runs by itself, though its ask escalates', () => {
    const { world, ask, asks } = delegated('one');
    for (const open of [ask, ...asks]) world.applyInput(open, { type: 'restore' });
    world.advance(DAY);
    expect(world.codes()).toEqual(['restored', 'escalated']);
    expect([world.claim('lead'), world.claim('one')]).toEqual([[], []]);
    world.applyInput(asks[0], { type: 'unhold' });
    world.work('one');
    world.work('lead');
    expect(world.show(ask)).toBe('answered');
  });

  test('delegated work does not escalate, and its last turn failing fails it', () => {
    const { world, ask } = delegated('one');
    const [turn] = world.claim('one');
    world.report(turn, { tool: 'make' });
    world.advance(50 * MINUTE);
    world.finish(turn);
    expect(world.notices).toEqual([]);
    world.toTurn(world.claim('lead')[0], fatalError);
    expect(world.get(ask)).toMatchObject({ state: 'failed', reason: 'runtime_error', detail: 'boom' });
  });

  test.each([
    ['retry', 'held: delegated', 'working'],
    ['cancel', 'expired: delegated', 'cancelled: cause_cancelled'],
  ])('%s of an expired delivery takes its delegated asks into account', (verb, shown, delegate) => {
    const world = new World();
    const ask = world.send('ada', 'lead', { within: 10_000 });
    const [child] = world.work('lead', ['one']);
    world.claim('one');
    world.advance(10_000);
    world.write((ledger) =>
      verb === 'retry' ? ledger.reopen(world.get(ask), 'ada') : ledger.cancel(ask.id, 'deleted'),
    );
    expect([world.show(ask), world.show(child), world.claim('lead')]).toEqual([shown, delegate, []]);
  });

  test('a failed turn that is not the last leaves the delivery waiting', () => {
    const { world, ask } = delegated('one', 'two');
    world.work('one');
    world.toTurn(world.claim('lead')[0], fatalError);
    expect(world.show(ask)).toBe('held: delegated');
  });

  test('an empty last turn is tried again', () => {
    const { world, ask } = delegated('one');
    world.work('one');
    world.work('lead', 'empty');
    expect([world.show(ask), world.show(world.resultsFor('lead')[0])]).toEqual(['held: delegated', 'queued: retrying']);
  });

  test('a question to a person counts as delegation, and a plain mention does not', () => {
    for (const [question, shown] of [
      [true, 'held: delegated'],
      [false, 'answered'],
    ] as const) {
      const world = new World();
      const ask = world.send('ada', 'lead');
      const [turn] = world.claim('lead');
      const toBo = world.send('lead', 'bo', { question, cause: world.get(ask) });
      world.finish(turn);
      expect(world.show(ask)).toBe(shown);
      world.applyInput(toBo, { type: 'ack' });
      expect(world.resultsFor('lead')).toHaveLength(question ? 1 : 0);
    }
  });

  test('a result wakes the session that asked, even if the ask was posted in another thread', () => {
    const world = new World();
    const ask = world.send('ada', 'lead', { thread: 'dm' });
    world.claim('lead');
    world.send('lead', 'one', { thread: 'solo', cause: world.get(ask) });
    world.work('one');
    expect(world.resultsFor('lead')).toMatchObject([{ thread: 'solo', session: { thread: 'dm' } }]);
  });
});

describe('chains', () => {
  test('cancelling cancels all that it caused, through a failure too, and wakes nobody', () => {
    const { world, ask, asks } = delegated('one');
    const [deepest] = world.work('one', ['two']);
    world.applyInput(asks[0], fatalError);
    world.applyInput(ask, cancel);
    expect(world.show(deepest)).toBe('cancelled: cause_cancelled');
    expect(['lead', 'one', 'two'].flatMap((agent) => world.claim(agent))).toEqual([]);
  });

  test('cancelling only the delegated ask wakes the asker with a cancelled result', () => {
    const { world, asks } = delegated('one');
    world.applyInput(asks[0], cancel);
    expect(world.resultsFor('lead')).toMatchObject([{ state: 'queued', about: { state: 'cancelled' } }]);
  });

  test('two agents that keep asking stop at the budget, with one notice, until a person resumes', () => {
    const { world, ask } = delegated('one');
    let last = ask;
    for (let round = 1; round <= 25; round++) {
      world.work('one');
      [last] = world.work('lead', ['one']);
      expect(world.show(last)).toBe(round < 25 ? 'queued' : 'held: budget');
    }
    expect([world.codes(), last.chain.origin]).toEqual([['budget'], 'ada']);
    world.advance(DAY);
    expect(world.claim('lead')).toEqual([]);
    world.write((ledger) => ledger.resume(last.chain.budget));
    expect(world.show(last)).toBe('queued');
  });

  test('declined asks use up the budget too', () => {
    const world = new World({ budget: 2 });
    world.setStatus('one', { refusal: 'not_allowed' });
    world.send('ada', 'lead');
    const states = [1, 2, 3].map(() => world.show(world.work('lead', ['one'])[0]));
    expect(states).toEqual(['declined: not_allowed', 'declined: not_allowed', 'held: budget']);
  });

  test("an agent's retry uses the budget like an ask", () => {
    const world = new World({ budget: 1 });
    const ask = world.send('lead', 'one');
    world.applyInput(ask, fatalError);
    world.write((ledger) => ledger.reopen(world.get(ask), 'lead'));
    expect(world.show(ask)).toBe('held: budget');
  });

  test('asks with no cause share one budget per agent per hour', () => {
    const world = new World({ budget: 2 });
    const send = (from: string) => world.get(world.send(from, 'one')).hold;
    expect(['lead', 'lead', 'lead', 'other'].map(send)).toEqual([null, null, 'budget', null]);
    world.advance(HOUR);
    expect(send('lead')).toBe(null);
  });

  test('a slow loop through a workflow does not renew the budget of the chain that it continues', () => {
    const world = new World({ budget: 2 });
    const { chain } = world.send('lead', 'one');
    const again = () => {
      world.advance(HOUR);
      return world.get(world.send('ada', 'one', { onBehalf: { chain, by: 'one' } })).hold;
    };
    expect([again(), again()]).toEqual([null, 'budget']);
  });
});
