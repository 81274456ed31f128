import { describe, expect, test } from 'vitest';
import { excerpt, table } from '../../src/cli/text/layout.ts';
import { hasSeen, noneSeen, safeUpTo, withSeen } from '../../src/ledger/seen-tasks.ts';
import type { ListedTask } from '../../src/protocol/operations/task-lists.ts';
import type { ProblemCode, PullRequest } from '../../src/protocol/pull-requests.ts';
import { groupOf } from '../../src/protocol/task-groups.ts';
import { formatTotalCost, nextStepOf } from '../../src/protocol/task-status.ts';
import type { TaskState } from '../../src/protocol/tasks.ts';
import { DAY } from '../../src/protocol/time.ts';
import { type PlacedTask, placeTasks } from '../../src/web/tasks/placement.ts';
import { OPEN_PULL_REQUEST } from './list-support.ts';

function taskWith(id: string, state: TaskState, { pullRequest = null as PullRequest | null, isSeen = false } = {}) {
  const branch = { owner: 'ada', outcome: null, conflict: null, pullRequest, revision: { commit: 'new', files: 1 } };
  const waitsFor = state === 'review' || state === 'blocked' ? ['ada'] : [];
  return { id, state, updatedAt: 1, waitsFor, isSeen, stuckOn: null, branches: [branch] } as ListedTask;
}

const problem = (code: ProblemCode) => ({ code, cause: 'A cause.', fix: 'A fix.' });
const running = { status: 'running' as const, total: 1, failed: [] };

test.each<[string, TaskState, Partial<PullRequest>, string, string]>([
  ['open', 'review', {}, 'needsMe', 'viewPullRequest'],
  ['in CI', 'review', { checks: running }, 'waiting', 'viewPullRequest'],
  ['in CI, and behind', 'review', { checks: running, revision: 'old' }, 'needsMe', 'push'],
  [
    'in CI, with its host off',
    'review',
    { checks: running, problem: problem('offline') },
    'needsMe',
    'viewPullRequest',
  ],
  ['on another forge', 'review', { state: 'pushed' }, 'needsMe', 'createPullRequest'],
  ['closed', 'review', { state: 'closed' }, 'needsMe', 'review'],
  ['refused', 'blocked', { state: 'opening', problem: problem('rejected') }, 'needsMe', 'fix'],
  ['open, with an expired token', 'blocked', { problem: problem('login') }, 'needsMe', 'fix'],
  ['held up by an outage', 'review', { state: 'opening', problem: problem('outage') }, 'waiting', 'review'],
])('a task whose pull request is %s', (_, state, fields, group, step) => {
  const task = taskWith('a', state, { pullRequest: { ...OPEN_PULL_REQUEST, revision: 'new', ...fields } });
  expect([groupOf(task, 'ada'), nextStepOf(task, 'ada')?.type]).toEqual([group, step]);
  expect([groupOf(task, 'bo'), nextStepOf(task, 'bo')]).toEqual(['waiting', null]);
});

test('a title is cut and aligned by the columns that it takes in a terminal', () => {
  const titles = ['abcdefgh', 'abcdefg', '長いタイトル', 'a👩‍👩‍👧👩‍👩‍👧👩‍👩‍👧👩‍👩‍👧', 'e\u0301'];
  expect(table(titles.map((title) => [excerpt(title, 7), '|']))).toEqual([
    'abcdef…  |',
    'abcdefg  |',
    '長いタ…  |',
    'a👩‍👩‍👧👩‍👩‍👧…   |',
    'e\u0301        |',
  ]);
});

test('an unknown cost is never counted as zero', () => {
  const total = (...costs: Array<number | null>) =>
    formatTotalCost(costs.map((costUsd) => ({ costUsd, turnsWithoutCost: 0 })));
  expect(formatTotalCost([{ costUsd: 1, turnsWithoutCost: 1 }])).toBe('at least $1.00');
  expect(formatTotalCost([{ costUsd: 1, turnsWithoutCost: 0 }], true)).toBe('at least $1.00');
  expect([total(null), total(0), total(0.001), total(1, null, 0.5)]).toEqual([
    'cost unknown',
    '$0.00',
    '$0.001',
    'at least $1.50',
  ]);
});

test('what a person has seen is shortened without hiding an unseen task, or one that is finishing', () => {
  const now = 10 * DAY;
  const tasks = [DAY, 2 * DAY, 2 * DAY, now].map((updatedAt, index) => ({ id: `${index}`, updatedAt }));
  const [first, tied, unseen, last] = tasks;
  const some = withSeen(noneSeen('ada'), [first, tied, last], safeUpTo(unseen, now));
  expect(tasks.map((task) => hasSeen(some, task))).toEqual([true, true, false, true]);
  const all = withSeen(some, [unseen], safeUpTo(undefined, now));
  expect(Object.keys(all.later)).toEqual([last.id]);
  expect(hasSeen(all, { id: 'finishing', updatedAt: now - 1 })).toBe(false);
});

describe('a row of the page', () => {
  const places = (rows: PlacedTask[]) => rows.map(({ task, group, isGone }) => `${task.id} ${isGone ? 'gone' : group}`);
  const whole = (...tasks: ListedTask[]) => ({ tasks, truncated: [] });
  const shown = placeTasks([], whole(taskWith('a', 'review'), taskWith('b', 'working'), taskWith('c', 'done')), 'ada');

  test('goes last in its new group, unless the user has just dealt with it', () => {
    const tasks = whole(taskWith('a', 'landed'), taskWith('b', 'done'), taskWith('c', 'done', { isSeen: true }));
    expect(places(placeTasks(shown, tasks, 'ada'))).toEqual(['c finished', 'a finished', 'b finished']);
    expect(places(placeTasks(shown, tasks, 'ada', ['a']))).toEqual(['a needsMe', 'c finished', 'b finished']);
  });

  test('stays when the relay lists it no more', () => {
    expect(places(placeTasks(shown, whole(), 'ada'))).toEqual(['a gone', 'b gone', 'c finished']);
  });

  test('does not pass for seen when newer tasks push it past the limit', () => {
    const tasks = [{ ...taskWith('d', 'done'), updatedAt: 2 }];
    const isSeen = (truncated: Array<'finished'>) => placeTasks(shown, { tasks, truncated }, 'ada')[2].task.isSeen;
    expect([isSeen(['finished']), isSeen([])]).toEqual([false, true]);
  });
});
