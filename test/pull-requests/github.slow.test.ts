import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import type { Forge } from '../../src/host/pull-requests/forge.ts';
import { GitHubForges } from '../../src/host/pull-requests/github/forges.ts';
import { Machine } from '../support/machine.ts';
import { scratchDir } from '../support/scope.ts';
import { ManualClock, problemOf } from './github-support.ts';
import { failures, startGitHub, TOKEN } from './support.ts';

function forgeAt(githubUrl: string) {
  const forges = new GitHubForges({ githubUrl, clock: new ManualClock(), env: { GH_ENTERPRISE_TOKEN: TOKEN } });
  const remote = [`${githubUrl}/acme/app.git`];
  return forges.find({ base: remote, push: remote }, async () => undefined) as Forge;
}

test('a pull request is opened, checked, reviewed and merged on the emulator', async () => {
  const github = await startGitHub();
  const app = await github.addRepository(new Machine(), 'app');
  const forge = forgeAt(github.origin);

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

test("a certificate that the host does not trust is the owner's to fix", async () => {
  const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  const command = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject} -keyout key -out cert`;
  const pem = execSync(`${command} && cat key cert`, { cwd: scratchDir(), stdio: 'pipe' });
  const server = createServer({ key: pem, cert: pem }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const origin = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await problemOf(forgeAt(origin).read(1))).toMatchObject({
    code: 'access',
    cause: expect.stringContaining('DEPTH_ZERO_SELF_SIGNED_CERT'),
    fix: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
  });
});
