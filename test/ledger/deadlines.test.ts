import { describe, expect, test } from 'vitest';
import { whomToNotify } from '../../src/ledger/notices.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/protocol/time.ts';
import { World } from './world.ts';

const crash = { type: 'fault', reason: 'attempts', detail: 'boom', retry: true } as const;

function working() {
  const world = new World();
  const ask = world.send('ada', 'scout');
  return { world, ask, turn: world.claim('scout')[0] };
}

test('when all goes well there is a receipt for each change, and no notice', () => {
  const { world, turn } = working();
  world.finish(turn);
  expect(world.receipts.map(({ delivery }) => [delivery.revision, delivery.state])).toEqual([
    [1, 'queued'],
    [2, 'working'],
    [3, 'answered'],
  ]);
  expect(world.notices).toEqual([]);
});

describe('waiting', () => {
  test.each(['offline', 'stopped', 'crashed', 'not_member', 'login', 'quota', 'autonomy'] as const)(
    'held: %s gets a notice at once, and is queued again when the hold ends',
    (hold) => {
      const world = new World();
      world.setStatus('scout', { hold });
      const ask = world.send('ada', 'scout');
      expect([world.show(ask), world.codes(), world.claim('scout')]).toEqual([`held: ${hold}`, [hold], []]);
      world.setStatus('scout', { hold: null });
      expect(world.show(ask)).toBe('queued');
    },
  );

  test('an unclaimed ask is delayed after 30 s, escalated after 5 min, expired after 72 h', () => {
    const world = new World();
    const ask = world.send('ada', 'scout');
    const seen: unknown[] = [];
    world.advance(4 * DAY, () => seen.push([world.now - ask.createdAt, world.codes().at(-1)]));
    expect(seen).toEqual([
      [30 * SECOND, 'delayed'],
      [5 * MINUTE, 'escalated'],
      [72 * HOUR, 'expired'],
    ]);
  });

  test('behind other work it is not delayed, and escalates after 30 min', () => {
    const { world, turn } = working();
    const second = world.send('ada', 'scout');
    world.report(turn, { tool: 'npm test' });
    world.advance(30 * MINUTE - 1);
    expect([world.show(second), world.codes()]).toEqual(['queued: busy', []]);
    world.advance(1);
    expect(world.codes()).toEqual(['escalated']);
  });

  test('a host that comes and goes does not postpone the escalation', () => {
    const world = new World();
    world.send('ada', 'scout');
    for (let flap = 0; flap < 15; flap++) {
      world.setStatus('scout', { hold: flap % 2 ? null : 'offline' });
      world.advance(20 * SECOND);
    }
    expect(world.codes()).toContain('escalated');
  });

  test("a known reset of the quota postpones expiry, but not the sender's own limit", () => {
    const world = new World();
    world.setStatus('scout', { hold: 'quota', until: world.now + 5 * DAY });
    const [patient, urgent] = [world.send('ada', 'scout'), world.send('ada', 'scout', { within: HOUR })];
    world.advance(6 * DAY);
    expect([world.show(patient), world.show(urgent)]).toEqual(['held: quota', 'expired: quota']);
  });

  test('at the limit of the queue the newest is declined, and none is evicted', () => {
    const world = new World({ queue: 2 });
    const asks = [1, 2, 3].map(() => world.send('ada', 'scout'));
    expect(asks.map((ask) => world.show(ask))).toEqual(['queued', 'queued: busy', 'declined: queue_full']);
  });

  test('policy is checked again at the claim', () => {
    const world = new World();
    const ask = world.send('bo', 'scout');
    world.store.recipientStatus = () => ({ recipientType: 'hosted', refusal: 'not_allowed', hold: null, until: null });
    expect([world.claim('scout'), world.show(ask)]).toEqual([[], 'declined: not_allowed']);
  });

  test("a person's delivery has no deadline unless the sender sets one, and an fyi wakes nobody and only expires", () => {
    const world = new World();
    const [plain, limited] = [world.send('ada', 'bo'), world.send('ada', 'bo', { within: HOUR })];
    const fyi = world.send('ada', 'scout', { purpose: 'fyi' });
    expect([fyi.next?.what, world.claim('scout')]).toEqual(['expire', []]);
    world.advance(30 * DAY);
    expect([plain.next, world.show(limited), world.show(fyi)]).toEqual([null, 'expired', 'expired']);
  });

  test('a restored delivery is held until it is released', () => {
    const { world, ask } = working();
    world.applyInput(ask, { type: 'restore' });
    expect([world.show(ask), world.claim('scout')]).toEqual(['held: restored', []]);
    world.applyInput(ask, { type: 'unhold' });
    expect(world.claim('scout')).toEqual([{ delivery: ask.id, attempt: 2 }]);
  });
});

describe('attempts', () => {
  test('the pauses are 5 s and 30 s, and the third failure is final', () => {
    const { world, ask, turn } = working();
    world.toTurn(turn, crash);
    for (const pause of [5 * SECOND, 30 * SECOND]) {
      world.advance(pause - 1);
      expect([world.show(ask), world.claim('scout')]).toEqual(['queued: retrying', []]);
      world.advance(1);
      world.toTurn(world.claim('scout')[0], crash);
    }
    expect([world.show(ask), world.codes()]).toEqual(['failed: attempts', ['failed']]);
  });

  test('an empty turn is tried again and then failed, unless the agent acks or has posted', () => {
    const world = new World({ retryPause: 1 });
    const ask = world.send('ada', 'scout');
    for (let turn = 0; turn < 3; turn++) {
      world.work('scout', 'empty');
      world.advance(SECOND);
    }
    expect(world.show(ask)).toBe('failed: empty_answer');

    for (const [input, outcome] of [
      [{ type: 'ack' }, 'acked'],
      [{ type: 'post', id: 'm', digest: '' }, 'answered'],
    ] as const) {
      const other = world.send('ada', 'scout');
      const [turn] = world.claim('scout');
      world.applyInput(other, input);
      world.finish(turn, 'empty');
      expect(world.show(other)).toBe(outcome);
    }
  });

  test('an expired lease uses no attempt, and a host that comes back keeps its turn', () => {
    const { world, ask, turn } = working();
    world.setStatus('scout', { hold: 'offline' });
    world.advance(8 * HOUR);
    expect(world.show(ask)).toBe('held: offline');
    world.setStatus('scout', { hold: null });
    world.report(turn);
    expect(world.get(ask)).toMatchObject({
      state: 'working',
      reason: null,
      attempt: 1,
      failures: 0,
      escalatedAt: null,
    });
  });

  test('a turn whose host keeps dying eventually fails, but a host that only sleeps does not count', () => {
    const { world, ask, turn } = working();
    for (let nap = 0; nap < 10; nap++) {
      world.applyInput(ask, { type: 'lease_expired' });
      world.report(turn);
    }
    const claims = [1, 2, 3, 4, 5].map(() => {
      world.applyInput(ask, { type: 'lease_expired' });
      return world.claim('scout').length;
    });
    expect([claims, world.show(ask), world.codes()]).toEqual([[1, 1, 1, 1, 0], 'failed: host_died', ['failed']]);
  });

  test('a turn that runs on past its expiry is ended after an hour, even if it reports progress', () => {
    const world = new World();
    const ask = world.send('ada', 'scout', { within: SECOND });
    const [turn] = world.claim('scout');
    const stillClaimed = [59 * MINUTE, 2 * MINUTE].map((ms) => {
      world.advance(ms);
      world.report(turn);
      return world.get(ask).claim !== null;
    });
    expect(stillClaimed).toEqual([true, false]);
  });

  test('an older attempt can write nothing but its answer, which stops the newer one', () => {
    const { world, ask, turn: older } = working();
    world.applyInput(ask, { type: 'lease_expired' });
    const [newer] = world.claim('scout');
    world.toTurn(older, crash);
    expect(world.get(ask)).toMatchObject({ state: 'working', attempt: 2, failures: 0 });
    world.finish(older);
    const { answer } = world.get(ask);
    world.finish(newer);
    expect(world.get(ask)).toMatchObject({ state: 'answered', answer, claim: null });
  });

  test.each([
    ['failed', 'answered', { ...crash, retry: false }],
    ['cancelled', 'cancelled', { type: 'cancel', reason: 'by_request', detail: null }],
  ] as const)('a delivery that is %s is %s after a late answer', (before, after, input) => {
    const { world, ask, turn } = working();
    world.applyInput(ask, input);
    expect(world.get(ask).state).toBe(before);
    world.finish(turn);
    expect(world.get(ask).state).toBe(after);
  });

  test('a turn continues when its delivery expires, and its answer counts', () => {
    const world = new World();
    const ask = world.send('ada', 'scout', { within: SECOND });
    const [turn] = world.claim('scout');
    world.advance(2 * SECOND);
    expect(world.get(ask)).toMatchObject({ state: 'expired', claim: { holder: 'host' } });
    world.finish(turn);
    expect(world.show(ask)).toBe('answered');
  });

  test('retry reopens a bad outcome with fresh attempts and a fresh deadline', () => {
    const { world, ask, turn } = working();
    world.toTurn(turn, { ...crash, retry: false });
    world.advance(10 * DAY);
    world.write((ledger) => ledger.reopen(world.get(ask), 'ada'));
    expect(world.get(ask)).toMatchObject({ state: 'queued', failures: 0, expiresAt: world.now + 72 * HOUR });
  });

  test('a delivery that waits for its next attempt blocks only its own thread', () => {
    const { world, ask, turn } = working();
    const [sameThread, elsewhere] = [world.send('ada', 'scout', { thread: ask.thread }), world.send('ada', 'scout')];
    world.toTurn(turn, crash);
    expect([world.claim('scout'), world.show(sameThread)]).toEqual([
      [{ delivery: elsewhere.id, attempt: 1 }],
      'queued: busy',
    ]);
  });

  test('an agent runs as many turns as it has slots, and one per thread', () => {
    const world = new World();
    world.slots.scout = 2;
    const asks = ['a', 'a', 'b', 'c'].map((thread) => world.send('ada', 'scout', { thread }));
    expect(world.claim('scout').map(({ delivery }) => delivery)).toEqual([asks[0].id, asks[2].id]);
  });
});

describe('silence', () => {
  test.each([
    [{ quietMs: 2 * MINUTE - 1 }, 'working'],
    [{ quietMs: 2 * MINUTE }, 'working: stalled'],
    [{ quietMs: 10 * MINUTE }, 'queued: retrying'],
    [{ quietMs: 59 * MINUTE, tool: 'make' }, 'working'],
    [{ quietMs: 60 * MINUTE, tool: 'make' }, 'queued: retrying'],
    [{ quietMs: 11 * HOUR, approvals: [{ id: 'request', command: 'rm -r build' }] }, 'working: approval'],
  ])('a report of %o leaves it %s', (progress, shown) => {
    const { world, ask, turn } = working();
    world.report(turn, progress);
    expect(world.show(ask)).toBe(shown);
  });

  test('waiting for approval gets a notice at once, and escalates after 5 min', () => {
    const { world, ask, turn } = working();
    world.report(turn, { approvals: [{ id: 'request', command: 'rm -r build' }] });
    world.advance(11 * HOUR);
    expect([world.show(ask), world.codes()]).toEqual(['working: approval', ['approval', 'escalated']]);
    world.advance(HOUR);
    expect([world.show(ask), world.codes().at(-1)]).toEqual(['working', 'denied']);
  });

  test.each([
    ['outside', 'queued: retrying'],
    ['chat', 'working: stalled'],
  ] as const)('with no reports at all, an attempt of an %s agent ends up %s', (recipientType, shown) => {
    const world = new World();
    world.setStatus('scout', { recipientType });
    const ask = world.send('ada', 'scout');
    world.claim('scout');
    world.advance(10 * MINUTE);
    expect([world.show(ask), world.codes()]).toEqual([shown, ['stalled', 'escalated']]);
  });
});

describe('notices', () => {
  test('there is one per thread, agent and episode of a cause', () => {
    const world = new World();
    world.setStatus('scout', { hold: 'offline' });
    for (const thread of ['a', 'a', 'b']) world.send('ada', 'scout', { thread });
    expect(world.notices.map(({ deliveries }) => deliveries[0].thread)).toEqual(['a', 'b']);
    world.setStatus('scout', { hold: null });
    world.setStatus('scout', { hold: 'offline' });
    expect(world.notices.slice(2).map(({ deliveries }) => deliveries.length)).toEqual([2, 1]);
  });

  test('escalations and expiries are grouped per person and agent, with a count', () => {
    const world = new World();
    world.setStatus('scout', { hold: 'offline' });
    for (const from of ['ada', 'ada', 'ada', 'bo']) world.send(from, 'scout');
    world.advance(MINUTE);
    world.send('ada', 'scout');
    world.advance(72 * HOUR - MINUTE);
    const grouped = world.notices.slice(5).map(({ code, deliveries }) => [code, deliveries[0].from, deliveries.length]);
    expect(grouped).toEqual([
      ['escalated', 'ada', 3],
      ['escalated', 'bo', 1],
      ['expired', 'ada', 3],
      ['expired', 'bo', 1],
    ]);
  });

  test('only an escalation or a bad outcome tags anyone', () => {
    const world = new World();
    world.setStatus('scout', { hold: 'offline' });
    world.send('bo', 'scout');
    world.advance(4 * DAY);
    expect(world.notices.map(({ code, deliveries }) => whomToNotify(code, deliveries[0], 'ada'))).toEqual([
      [],
      ['ada', 'bo'],
      ['bo'],
    ]);
  });
});
