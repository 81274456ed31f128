import { expect, test } from 'vitest';
import { taskStateOf } from '../../src/ledger/tasks.ts';

const delivery = (state: string, reason: string | null = null, more = {}) => ({
  ...{ state, reason, to: 'builder', recipientType: 'hosted', chain: { origin: 'asker' } },
  ...more,
});
const branch = (more = {}) => ({ owner: 'lander', hasChanges: true, conflict: null, outcome: null, ...more });
const ended = (type: string, at: number) => branch({ outcome: { type, at } });

test.each([
  ['answered with no changes', {}, 'done', []],
  ['not answered', { hasFailed: true }, 'failed', []],
  ['queued', { open: [delivery('queued', 'busy')] }, 'working', []],
  ['delegated', { open: [delivery('held', 'delegated'), delivery('working')], branches: [branch()] }, 'working', []],
  ['offline', { open: [delivery('held', 'offline')] }, 'blocked', ['owner']],
  [
    'an approval beside other work',
    { open: [delivery('working'), delivery('working', 'approval')] },
    'blocked',
    ['owner'],
  ],
  ["a runtime's question", { open: [delivery('working', 'question')] }, 'blocked', ['asker']],
  ['out of budget', { open: [delivery('held', 'budget')] }, 'blocked', ['asker']],
  [
    'a question to a person',
    { open: [delivery('queued', null, { recipientType: 'person', to: 'bo' })] },
    'blocked',
    ['bo'],
  ],
  ['changes, though the turn failed', { hasFailed: true, branches: [branch()] }, 'review', ['lander']],
  ['changes that were undone', { branches: [branch({ hasChanges: false })] }, 'done', []],
  [
    'a conflict between agents',
    { branches: [branch({ conflict: { with: 'agent', agent: 'builder' } })] },
    'blocked',
    ['owner'],
  ],
  [
    'a conflict with the base',
    { branches: [branch({ conflict: { with: 'base', agent: 'builder' } })] },
    'review',
    ['lander'],
  ],
  ['landed, and then discarded', { branches: [ended('discarded', 2), ended('landed', 1)] }, 'discarded', []],
  ['landed, with a follow-up at work', { branches: [ended('landed', 1)], open: [delivery('working')] }, 'working', []],
  ['landed in one repository of two', { branches: [branch(), ended('landed', 1)] }, 'review', ['lander']],
])('%s', (_, facts, state, waitsFor) => {
  const defaults = { hasFailed: false, open: [], branches: [], ownerOf: () => 'owner' };
  expect(taskStateOf({ ...defaults, ...facts })).toEqual({ state, waitsFor });
});
