import { pino } from 'pino';
import { expect, test } from 'vitest';
import { ItemRunner } from '../../src/host/core/item-runner.ts';
import { WilcoError } from '../../src/protocol/errors.ts';
import { MINUTE } from '../../src/protocol/time.ts';

function createRunner() {
  const timers = new Set<{ ms: number; callback(): void }>();
  const after = (ms: number, callback: () => void) => {
    const timer = { ms, callback };
    timers.add(timer);
    return () => void timers.delete(timer);
  };
  const seen = { logged: [] as string[], problems: [] as string[] };
  const log = pino({ level: 'warn' }, { write: (line) => seen.logged.push(JSON.parse(line).msg) });
  const runner = new ItemRunner({
    clock: { now: () => 0, after },
    log,
    onChange: (problems) => Object.assign(seen, { problems }),
  });
  const fire = (ms: number) => [...timers].find((timer) => timer.ms === ms)?.callback();
  return { runner, seen, fire };
}

test('an item that fails is reported once, until it is gone, and the others run', async () => {
  const { runner, seen } = createRunner();
  let runs = 0;
  const items = [
    { name: 'a', run: () => Promise.reject(new Error('it is damaged')) },
    { name: 'b', run: () => Promise.reject(new WilcoError('network_error', 'no relay')) },
    { name: 'c', run: () => runs++ },
  ];
  for (let round = 0; round < 3; round++) await runner.runEach('update', items, 1);
  const reported = ['The host cannot update a: it is damaged'];
  expect([runs, seen]).toEqual([3, { logged: reported, problems: reported }]);
  await runner.runEach('update', items.slice(1), 1);
  expect(seen.problems).toEqual([]);
});

test('an item that hangs is passed over, not started again, and reported', async () => {
  const { runner, seen, fire } = createRunner();
  const started: string[] = [];
  const items = [
    { name: 'a', run: () => new Promise(() => started.push('a')) },
    { name: 'b', run: () => started.push('b') },
  ];
  const round = runner.runEach('update', items, 1);
  fire(1);
  await round;
  await runner.runEach('update', items, 1);
  fire(10 * MINUTE);
  expect([started, seen.problems]).toEqual([
    ['a', 'b', 'b'],
    ['The host cannot update a: it has not finished in 10 min.'],
  ]);
});
