import { expect, test } from 'vitest';
import { waitingQuestions } from '../../src/ledger/delivery.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { World } from '../ledger/world.ts';
import { colour } from './support.ts';

const questions = [{ id: 'q', question: colour }];

function asking() {
  const world = new World();
  const ask = world.send('ada', 'scout');
  const [turn] = world.claim('scout');
  world.report(turn, { questions });
  return { world, ask, turn };
}

test('a question never stalls, escalates, and is skipped at the approval deadline', () => {
  const { world, ask, turn } = asking();
  world.advance(11 * HOUR);
  world.report(turn, { questions, quietMs: 11 * HOUR });
  expect([world.show(ask), world.codes()]).toEqual(['working: question', ['question', 'escalated']]);
  world.advance(HOUR);
  expect([world.show(ask), world.codes().at(-1)]).toEqual(['working', 'unanswered']);
});

test('an answered question is not asked again by a report that was already on its way', () => {
  const { world, ask, turn } = asking();
  world.applyInput(ask, { type: 'decide', approval: 'q' });
  world.report(turn, { questions });
  expect(world.show(ask)).toBe('working');
});

test.each([{ type: 'lease_expired' }, { type: 'decision_refused', request: 'q' }] as const)(
  'an answer that did not reach the runtime is asked for again: $type',
  (input) => {
    const { world, ask, turn } = asking();
    world.applyInput(ask, { type: 'decide', approval: 'q' });
    world.applyInput(ask, input);
    world.report(turn, { questions });
    expect(world.show(ask)).toBe('working: question');
  },
);

test('an approval and a question wait side by side', () => {
  const { world, ask, turn } = asking();
  world.report(turn, { questions, approvals: [{ id: 'a', command: 'make' }] });
  expect(world.show(ask)).toBe('working: approval');
  world.applyInput(ask, { type: 'decide', approval: 'a' });
  expect(world.show(ask)).toBe('working: question');
});

test('a question ends with its attempt', () => {
  const { world, ask, turn } = asking();
  world.toTurn(turn, { type: 'release' });
  world.claim('scout');
  expect([world.show(ask), waitingQuestions(world.get(ask))]).toEqual(['working', []]);
});
