import fc from 'fast-check';
import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { AwakeClock } from '../../src/host/core/clock.ts';
import { toPlainText } from '../../src/host/core/plain-text.ts';
import { BoundedText } from '../../src/host/steps/bounded-text.ts';
import { diffOf } from '../../src/host/steps/diff.ts';
import { StepList } from '../../src/host/steps/step-list.ts';
import { StepReporter } from '../../src/host/steps/step-reporter.ts';
import { WilcoError } from '../../src/protocol/errors.ts';
import { hostOperations } from '../../src/protocol/host-operations.ts';
import { stepLimits } from '../../src/protocol/steps.ts';

const TURN = { delivery: 'a'.repeat(64), attempt: 1 };

test.each([
  ['\x1b[31mFAILED\x1b[0m', 'FAILED'],
  ['\x1b]2;a window title\x07It is NOT safe', 'It is NOT safe'],
  ['\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['10%\r50%\r\x1b[K100%\r\ndone\r\n', '100%\ndone\n'],
  ['\x1b(Bb\bbold\x00\ttab', 'bold\ttab'],
])('the terminal text %j is %j', (raw, plain) => {
  expect(toPlainText(raw)).toBe(plain);
});

test('a bounded text keeps its start and its end, and counts exactly what is between', () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '😀'), maxLength: 60 }));
  fc.assert(
    fc.property(pieces, (parts) => {
      const [whole, text] = [parts.join(''), new BoundedText(40)];
      for (const part of parts) text.append(part);
      if (whole.length <= 40) return void expect(text.toString()).toBe(whole);
      const [head, note, tail] = text.toString().split('\n');
      expect([whole.startsWith(head), whole.endsWith(tail), /\p{Cs}/u.test(head + tail)]).toEqual([true, true, false]);
      expect(note).toBe(`[… ${(whole.length - head.length - tail.length).toLocaleString('en')} characters cut …]`);
    }),
    { seed: 14 },
  );
});

test('a diff shows the changed lines in their context, and gives up on what is too large', () => {
  expect(
    diffOf([
      { path: 'a.txt', oldText: 'one\ntwo', newText: 'one\n2' },
      { path: 'b', oldText: null, newText: '\tx\n' },
    ]),
  ).toEqual({
    text: '@@ a.txt\n one\n-two\n+2\n@@ b\n+\tx',
    added: 2,
    removed: 1,
  });
  const lines = (prefix: string) => Array.from({ length: 100_000 }, (_, at) => `${prefix}${at}`).join('\n');
  const newText = lines('a').split('\n').reverse().join('\n');
  expect(diffOf([{ path: 'c', oldText: lines('a'), newText }])?.text).toContain('too large to compare');
  expect(diffOf([{ path: 'c', oldText: null, newText: lines('a') }])).toMatchObject({
    added: 100_000,
    text: expect.stringContaining('characters cut'),
  });
});

test('a command cannot hide a part of itself, and an escape split across updates is still removed', () => {
  const list = new StepList();
  list.update({ id: 'a', kind: 'command', input: 'rm -r x #\rnpm test', appendOutput: 'one \x1b[3' });
  list.update({ id: 'a', appendOutput: '1mtwo' });
  expect(list.changesAfter(0).steps).toMatchObject([{ input: 'rm -r x #\\u{d}npm test', output: 'one two' }]);
});

test('whatever a runtime sends, a report is bounded, says what is left out, and fits the schema', () => {
  const list = new StepList();
  const long = '\x01😀 '.repeat(10_000);
  const edits = [{ path: long, oldText: null, newText: long }];
  for (let id = 0; id < stepLimits.stepsPerTurn + 5; id++) {
    list.update({ id: String(id), title: long, input: long, output: long, edits });
    list.update({ id: String(id), status: 'failed' });
  }
  list.setPlan(Array.from({ length: 150 }, () => ({ text: long, status: 'pending' })));
  const { progress, steps } = hostOperations.steps.input.parse({ ...TURN, ...list.changesAfter(0) });
  expect(progress).toMatchObject({ leftOut: 5, failed: stepLimits.stepsPerTurn });
  expect(progress.plan.at(-1)?.text).toBe('… and 50 more');
  expect([steps[0].isCut, steps.at(-1)?.isCut, steps.at(-1)?.input]).toEqual([false, true, '']);
  expect(JSON.stringify(steps).length).toBeLessThan(1.5 * stepLimits.detailsPerTurn);
});

describe('reporting', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  function start() {
    const [sendSteps, note] = [vi.fn().mockResolvedValue({}), vi.fn()];
    const deps = {
      sendSteps,
      closed: new AbortController().signal,
      clock: new AwakeClock(),
      log: pino({ enabled: false }),
    };
    const reporter = new StepReporter({ ...TURN, agent: 'scout' }, deps);
    const sentTitles = () => sendSteps.mock.calls.map(([, { steps }]) => steps.map(({ title }) => title).join());
    return { reporter, sendSteps, sentTitles, note, update: (update) => reporter.update(update, note) };
  }

  test('a turn without steps sends nothing', async () => {
    const { reporter, sendSteps } = start();
    await reporter.end();
    await vi.advanceTimersByTimeAsync(5000);
    expect(sendSteps).not.toHaveBeenCalled();
  });

  test('only changed steps are sent, twice a second, and the last ones at once', async () => {
    const { reporter, sentTitles, update } = start();
    update({ id: 'a', title: 'a', status: 'done' });
    for (let ms = 0; ms < 1200; ms += 10) {
      update({ id: 'b', title: 'b', appendOutput: '.' });
      await vi.advanceTimersByTimeAsync(10);
    }
    expect(sentTitles()).toEqual(['a,b', 'b']);
    await reporter.end();
    expect(sentTitles()).toEqual(['a,b', 'b', 'b']);
  });

  test('an unreachable relay holds the answer for only a second, and gets the steps later', async () => {
    const { reporter, sendSteps, sentTitles, update } = start();
    sendSteps.mockRejectedValue(new WilcoError('network_error', 'down'));
    update({ id: 'a', title: 'a' });
    await vi.advanceTimersByTimeAsync(600);
    update({ id: 'b', title: 'b' });
    await Promise.all([reporter.end(), vi.advanceTimersByTimeAsync(1000)]);
    sendSteps.mockClear().mockResolvedValue({});
    await vi.advanceTimersByTimeAsync(60_000);
    expect(sentTitles()).toEqual(['a,b']);
  });

  test('output reaches the transcript once, whether it is added to or replaced', async () => {
    const { note, update } = start();
    update({ id: 'a', title: 'make', appendOutput: 'one\n' });
    update({ id: 'b', kind: 'thought', appendOutput: 'hm' });
    await vi.advanceTimersByTimeAsync(500);
    update({ id: 'a', output: 'one\ntwo\n' });
    update({ id: 'a', output: 'one\ntwo', status: 'done' });
    expect(note.mock.calls).toEqual([
      ['output', 'make\none\n'],
      ['output', 'make\ntwo\n'],
    ]);
  });
});
