import { expect, test } from 'vitest';
import { StepPrinter } from '../../src/cli/text/steps.ts';
import type { Step } from '../../src/protocol/steps.ts';
import { step } from './support.ts';

test('a terminal says how a question ended, also if it got no answer', () => {
  const printer = new StepPrinter(80);
  const turn = { id: 'a', cause: 'ask' as const, attempt: 1, isRunning: true, plan: [] };
  const counts = { version: 1, toolCalls: 1, failed: 0, leftOut: 0 };
  const print = (fields: Partial<Step>) => {
    const steps = [step({ kind: 'tool', input: 'Which?', ...fields })];
    return printer.linesFor({ maySeeSteps: true, turns: [{ ...turn, ...counts, steps }] });
  };
  expect(print({ title: 'Question waiting', status: 'running' })).toEqual(['  * Question waiting']);
  expect(print({ title: 'Question waiting', status: 'running' })).toEqual([]);
  expect(print({ title: 'Question skipped by ada' })).toEqual(['  * Question skipped by ada']);
  expect(print({ title: 'Question skipped by ada' })).toEqual([]);
});
