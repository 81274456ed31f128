// Turns that keep showing progress, and never end.
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/protocol/time.ts';
import { World } from './world.ts';

function working() {
  const world = new World();
  const ask = world.send('ada', 'scout');
  const [turn] = world.claim('scout');
  function run(minutes: number, progress = {}) {
    for (let minute = 0; minute < minutes; minute++) {
      world.advance(MINUTE);
      world.report(turn, progress);
    }
  }
  return { world, ask, turn, run };
}

const approval = { approvals: [{ id: 'request', command: 'make' }] };

test('a turn escalates once at tool_timeout, continues, and stays escalated until it ends', () => {
  const { world, ask, turn, run } = working();
  run(59);
  expect(world.codes()).toEqual([]);
  run(200);
  expect([world.show(ask), world.codes()]).toEqual(['working', ['escalated']]);
  expect(world.get(ask).escalatedAt).toBe(ask.createdAt + HOUR);
  world.finish(turn);
  expect(world.get(ask)).toMatchObject({ state: 'answered', escalatedAt: null });
});

test('it gets its own notice, even if the work behind it has escalated', () => {
  const { world, ask, run } = working();
  const behind = world.send('ada', 'scout');
  run(60);
  expect(world.notices.map(({ deliveries }) => deliveries[0].id)).toEqual([behind.id, ask.id]);
});

test('it can still escalate for being stuck', () => {
  const { world, run } = working();
  run(60);
  run(6, approval);
  expect(world.codes()).toEqual(['escalated', 'approval', 'escalated']);
});

test('waits for a person, or for a host that is asleep, do not count', () => {
  const { world, ask, turn, run } = working();
  run(30);
  world.report(turn, approval);
  run(120, approval);
  world.applyInput(ask, { type: 'decide', approval: 'request' });
  world.setStatus('scout', { hold: 'offline' });
  world.advance(8 * HOUR);
  world.setStatus('scout', { hold: null });
  world.report(turn);
  run(29);
  expect(world.get(ask)).toMatchObject({ state: 'working', escalatedAt: null });
  run(1);
  expect(world.get(ask).escalatedAt).toBe(world.now);
});

test("an exec agent's command is ended at tool_timeout, whatever it prints", () => {
  const { world, ask, turn } = working();
  world.report(turn, { tool: 'its command', commandMs: HOUR - 1 });
  expect(world.show(ask)).toBe('working');
  world.report(turn, { tool: 'its command', commandMs: HOUR });
  expect(world.show(ask)).toBe('queued: retrying');
});

test('an ask behind it escalates after 30 minutes in all, however often its host comes and goes', () => {
  const { world, turn, run } = working();
  const behind = world.send('ada', 'scout');
  for (let round = 0; round < 3; round++) {
    expect(world.get(behind).escalations).toBe(0);
    run(9);
    world.setStatus('scout', { hold: 'offline' });
    world.advance(MINUTE);
    world.setStatus('scout', { hold: null });
    world.report(turn);
  }
  expect(world.get(behind).escalatedAt).toBe(behind.createdAt + 30 * MINUTE);
});
