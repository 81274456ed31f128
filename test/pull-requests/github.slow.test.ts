import { expect, onTestFinished, test } from 'vitest';
import { AwakeClock } from '../../src/host/core/clock.ts';
import type { Forge } from '../../src/host/pull-requests/forge.ts';
import { GitHubForges } from '../../src/host/pull-requests/github/forges.ts';
import { Machine } from '../support/machine.ts';
import { failures, startGitHub } from './support.ts';

test('a pull request is opened, checked, reviewed and merged on the emulator', async () => {
  const github = await startGitHub();
  const app = await github.addRepository(new Machine(), 'app');
  const clock = new AwakeClock();
  onTestFinished(() => clock.close());
  const remote = [app.sh('git config remote.origin.url')];
  const forges = new GitHubForges({ githubUrl: github.origin, clock, env: github.env });
  const forge = forges.find({ base: remote, push: remote }, async () => undefined) as Forge;

  app.inBare('git branch wilco/work');
  const first = app.push('wilco/work', 'sed -i 1cwork main.txt');
  github.intercept(failures.lostReply, { pattern: /^POST/, times: 1 });
  const request = { branch: 'wilco/work', baseBranch: 'main', title: 'Work', body: 'Why' };
  await expect(forge.create(request)).rejects.toMatchObject({ problem: { code: 'outage' } });
  expect(await forge.listFrom('wilco/work')).toMatchObject([{ number: 1, state: 'open', head: first }]);

  const annotations = [{ path: 'main.txt', start_line: 1, message: 'Not a number' }];
  await app.addCheck(1, 'test', { conclusion: 'failure', log: '##[error]1 failed', annotations });
  const [check] = await forge.readChecks(first);
  expect(check).toMatchObject({ name: 'test', status: 'failed' });
  expect(await check?.readLog(1000)).toBe('main.txt:1: Not a number\n\n##[error]1 failed');

  await app.commentOnLine(1, 'grace', 'main.txt', 1, 'Why this?');
  await app.review(1, 'grace', 'APPROVE', 'Fine');
  await app.review(1, 'rita', 'REQUEST_CHANGES', 'No');
  await app.comment(1, 'sam', 'Me too');
  expect(await forge.readDiscussion(1)).toMatchObject({
    review: 'approved',
    ignoredComments: 2,
    comments: [{ author: 'grace', place: 'main.txt:1', text: 'Why this?' }],
  });

  app.push('main', 'sed -i 1cother main.txt');
  expect(await forge.read(1)).toMatchObject({ hasConflicts: true });
  const second = app.push('wilco/work', 'sed -i 1cother main.txt; touch new.txt');
  expect(await forge.readChecks(second)).toEqual([]);
  const mergeCommit = await app.merge(1, 'squash', { deleteBranch: true });
  expect(await forge.read(1)).toMatchObject({ state: 'merged', head: second, mergeCommit, hasConflicts: false });
});
