// From a runtime's request to a question, and from what a person gives to its answer.
import { describe, expect, test } from 'vitest';
import { parseAnswer } from '../../src/cli/answer-input.ts';
import { askElicitation, askToApprovePlan, followRefusedPlans } from '../../src/host/runtimes/acp/questions.ts';
import { Questions } from '../../src/host/turns/questions.ts';
import { findProblemWithAnswer } from '../../src/protocol/question-answers.ts';
import { planQuestion, questionLimits } from '../../src/protocol/questions.ts';
import { colour, deployment, formOf } from './support.ts';

const plan = planQuestion('1. Do it');
const sizes = formOf({ size: { type: 'string', enum: ['2', '4', '1'] } });

test.each([
  [{ region: 'eu', checks: ['Lint'], replicas: 5, notify: false }, null],
  [null, null],
  [{}, '"region" needs an answer'],
  [{ region: 'Europe' }, '"region" takes one of its options'],
  [{ region: 'eu', extra: 1 }, 'the question has no field "extra"'],
  [{ region: 'eu', checks: ['Lint', 'Lint'] }, '"checks" takes a list of its options, each once'],
  [{ region: 'eu', checks: ['Lint', 'Tests', 'Slow, flaky'] }, '"checks" takes at most 2 choices'],
  [{ region: 'eu', replicas: 1.5 }, '"replicas" takes a whole number'],
  [{ region: 'eu', replicas: 0 }, '"replicas" needs at least 1'],
  [{ region: 'eu', notify: 'yes' }, '"notify" takes yes or no'],
  [{ region: 'eu', constructor: 'sixsix' }, '"constructor" takes at most 5 characters'],
  [{ region: 'x'.repeat(20_000) }, 'an answer has at most 20000 characters'],
])('the check of answer %#', (answer, problem) => {
  expect(findProblemWithAnswer(deployment, answer)).toBe(problem);
});

test('an approval that asks for changes is refused, since the runtime would never see them', () => {
  expect(findProblemWithAnswer(plan, { decision: 'approve', changes: 'not on Friday' })).toContain('Keep planning');
});

describe('the arguments of `wilco answer`', () => {
  test.each([
    [colour, ['2'], [], { question_0: 'Dark blue' }],
    [colour, ['dark', 'BLUE'], [], { question_0: 'Dark blue' }],
    [colour, ['red', 'is', 'wrong'], [], { question_0_custom: 'red is wrong' }],
    [colour, ['red'], ['other=a=b'], { question_0: 'Red', question_0_custom: 'a=b' }],
    [sizes, ['2'], [], { size: '2' }],
    [plan, ['Approve'], [], { decision: 'approve' }],
    [plan, ['keep', 'planning'], ['changes=less'], { decision: 'keep_planning', changes: 'less' }],
    [
      deployment,
      ['europe', '1, tests'],
      ['notify=No'],
      { region: 'eu', checks: ['Lint', 'Tests'], replicas: 2, notify: false },
    ],
    [
      deployment,
      [],
      ['region=us', 'checks=slow, flaky', 'replicas=4'],
      { region: 'us', checks: ['Slow, flaky'], replicas: 4 },
    ],
    [formOf({}), [], [], {}],
  ])('are read: %#', (question, words, fields, answer) => {
    expect(parseAnswer(question, words, fields)).toEqual(answer);
  });

  test.each([
    [colour, ['3'], [], 'Choose from: 1 (Red), 2 (Dark blue)'],
    [colour, ['1', '2'], [], 'only one choice'],
    [colour, [], [], 'Give an answer, or use --skip'],
    [colour, ['1'], ['colour=2'], 'given twice'],
    [plan, ['yes'], [], 'Choose from: 1 (Approve), 2 (Keep planning)'],
    [deployment, [], ['regoin=eu'], 'region'],
    [deployment, [], ['region'], 'NAME=VALUE'],
  ])('are refused: %#', (question, words, fields, error) => {
    expect(() => parseAnswer(question, words, fields)).toThrow(error);
  });
});

test.each([
  [{ mode: 'url', url: 'https://example.com' }, 'it is not a form'],
  [{ mode: 'form', requestedSchema: { properties: { a: { type: 'object' } } } }, 'a field that is not a text'],
  [
    { mode: 'form', requestedSchema: { properties: { a: { type: 'array', items: {} } } } },
    'a field that is not a text',
  ],
  [
    { mode: 'form', requestedSchema: { properties: { a: { type: 'string', _meta: { codex: { isSecret: true } } } } } },
    'asks for a secret',
  ],
])('a request that cannot be shown is declined, with a notice: %#', async (request, why) => {
  const steps: unknown[] = [];
  const control = { signal: new AbortController().signal, ask: async () => ({}), onStep: (it) => steps.push(it) };
  expect(await askElicitation({ sessionId: 's', message: '?', ...request } as never, control)).toEqual({
    action: 'decline',
  });
  expect(steps).toMatchObject([{ kind: 'notice', title: expect.stringContaining(why) }]);
});

test('a question that is too large, one too many or withdrawn does not stay in the report', async () => {
  const [questions, runtime] = [new Questions(), new AbortController()];
  const huge = await questions.ask(planQuestion('x'.repeat(questionLimits.length)), runtime.signal);
  expect(huge.summary).toBe('skipped, as it is longer than 100000 characters');
  const waiting = Array.from({ length: questionLimits.perTurn }, () => questions.ask(colour, runtime.signal));
  expect((await questions.ask(colour, runtime.signal)).summary).toBe('skipped, as 5 others are waiting');
  runtime.abort();
  expect([(await waiting[0]).summary, questions.report()]).toEqual(['withdrawn', []]);
});

test('a runtime that keeps proposing a refused plan asks nobody again, and is not retried', async () => {
  let asked = 0;
  const control = {
    ask: async () => {
      asked++;
      return null;
    },
  };
  const call = { toolCallId: 'c', kind: 'switch_mode', rawInput: { plan: 'Do it' } } as const;
  const propose = async () => {
    expect(await askToApprovePlan(call, control)).toBe(false);
    return { type: 'error', detail: 'cancelled', retry: true } as const;
  };
  expect(await followRefusedPlans(control, await propose(), propose)).toMatchObject({ type: 'error', retry: false });
  expect(asked).toBe(1);
});
