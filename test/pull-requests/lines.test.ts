import { expect, test } from 'vitest';
import { pullRequestAdvice } from '../../src/cli/text/pull-requests.ts';
import { defaultCommitMessage } from '../../src/client/tasks.ts';
import type { DeliveryView } from '../../src/protocol/delivery.ts';
import { explain } from '../../src/protocol/explain.ts';
import {
  describePullRequestWait,
  formatPullRequest,
  hasUnpushedRevision,
} from '../../src/protocol/pull-request-lines.ts';
import type { PullRequest } from '../../src/protocol/pull-requests.ts';
import type { TaskBranchView, TaskView } from '../../src/protocol/tasks.ts';
import { EXPIRED, openPullRequest, RED_CI } from './lines-support.ts';

const branchWith = (more: Partial<PullRequest>) =>
  ({
    ...{ title: 'fix it', baseBranch: 'main', conflict: null, outcome: null },
    revision: { commit: 'new', number: 2, agent: 'builder', files: 1, check: null },
    pullRequest: openPullRequest({ revision: 'new', ...more }),
  }) as TaskBranchView;

const taskWith = (...branches: TaskBranchView[]) => ({ id: 'id', branches }) as TaskView;

test.for<[Partial<PullRequest>, string]>([
  [{}, '#12 open, no checks'],
  [{ checks: { status: 'passed', total: 1, failed: [] }, review: 'approved' }, '#12 open, CI passed, approved'],
  [{ checks: RED_CI, hasConflicts: true }, '#12 open, CI failed, has conflicts'],
  [{ state: 'merged', checks: RED_CI }, '#12 merged'],
  [{ state: 'pushed', number: null }, 'branch pushed'],
  [{ state: 'opening', number: null }, 'not opened yet'],
])('a pull request in one line: %#', ([more, line]) => {
  expect(formatPullRequest(openPullRequest(more))).toBe(line);
});

test('a revision waits to be pushed only where a push would add to a pull request', () => {
  const states = ['opening', 'pushed', 'open', 'merged', 'closed'] as const;
  const waiting = states.filter((state) => hasUnpushedRevision(branchWith({ state, revision: 'old' })));
  expect(waiting).toEqual(['pushed', 'open']);
  expect(hasUnpushedRevision(branchWith({}))).toBe(false);
});

test('only a later push has another message than the request', () => {
  const messageFor = (state: PullRequest['state'], isPush: boolean) =>
    defaultCommitMessage(taskWith(), branchWith({ state }), isPush);
  expect(messageFor('pushed', true)).toBe('Update to revision 2 by builder');
  expect([messageFor('pushed', false), messageFor('closed', true), messageFor('opening', true)]).toEqual(
    Array(3).fill('Fix it'),
  );
});

test('a problem comes before a review, and a review before a merge', () => {
  const [open, unpushed] = [branchWith({}), branchWith({ revision: 'old' })];
  expect(describePullRequestWait(taskWith(open))).toBe('pull request #12 to be merged');
  expect(describePullRequestWait(taskWith(open, unpushed))).toBeUndefined();
  expect(describePullRequestWait(taskWith(unpushed, branchWith({ problem: EXPIRED })))).toContain('fix a problem');
});

test('the command that tries again names the revision, so it cannot push a newer one unread', () => {
  expect(pullRequestAdvice(branchWith({ problem: EXPIRED }), 'ID', 'ID --revision R')).toContain(
    '`wilco land ID --revision R --pr`',
  );
});

test.for([
  ['queued', null, "the pull request's feedback is next in line"],
  ['answered', null, "builder has worked on the pull request's feedback"],
  ['acked', null, "the work on the pull request's feedback has ended"],
  ['expired', null, "the work on the pull request's feedback did not finish in time"],
  ['held', 'quota', "`wilco cancel 3fa2b1c4` to go without the pull request's feedback"],
] as const)('feedback that is %s is explained as such', ([state, reason, words]) => {
  const delivery = { id: '3fa2b1c4', to: 'builder', automatic: 'feedback', state, reason, circumstances: {} };
  const { cause, fix } = explain(delivery as DeliveryView, { now: 0, format: String });
  expect(`${cause} ${fix}`).toContain(words);
});
