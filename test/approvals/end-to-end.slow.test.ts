// Approvals and rules with a real host, from the command line and in a browser.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decideApproval } from '../../src/client/control.ts';
import { addScripted, place, Script } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser } from '../web/support/browser.ts';
import { button } from '../web/support/chat.ts';

const workspace = sharedWorkspace({ env: LONG_LEASE });

const asks = (...commands: string[]) => commands.map((command) => ({ ask: { command } }));
const requestOf = (agent: string) =>
  until(`${agent} asks`, async () =>
    (await workspace.ada.client.call('approvals.list', {})).find((request) => request.agent === agent),
  );

test("a request from a member's DM is shown, always approved as shown, and its rule is listed and removed", async () => {
  const { ada } = workspace;
  const bo = await workspace.addPerson('bo');
  const turns = [asks('npm test', 'npm test -- a.test.js', 'git status -s'), asks('npm test')];
  const { dir } = await addScripted(ada, 'tester', turns, { respondTo: 'anyone' });
  const rules = (...args: string[]) => ada.wilco('rules', ...args, '--agent', 'tester');
  const added = await rules('add', 'git status');
  expect((await ada.run(['rules', 'add', 'bash', '--agent', 'tester'])).stderr).toContain('--exact');

  const { id } = await bo.client.send('@tester', 'run the tests');
  const request = await requestOf('tester');
  await bo.client.edit(id, 'something else');
  expect(request).toMatchObject({ kind: 'command', requestedBy: 'bo', request: 'run the tests', directory: dir });
  const { stdout } = await ada.run(['approvals']);
  for (const part of ['Asked by bo in a', '> run the tests', dir, 'starts with: npm test'])
    expect(stdout).toContain(part);
  expect((await ada.run(['why', request.delivery])).stdout).toContain('> run the tests');

  const misshown = { ...request, rule: { kind: 'exact' as const, pattern: 'npm test' } };
  await expect(decideApproval(ada.client, misshown, 'approve', true)).rejects.toThrow(/rule that was shown/);
  await ada.wilco('approve', request.id, '--always');
  await untilDelivery(bo.client, id, { state: 'answered' });

  expect((await bo.run(['why', id])).stdout).toMatch(
    /approvals +1 approved.*ada approved tester's command, from then on$/ms,
  );

  const listed = await rules('list');
  expect(listed).toMatchObject([added, { kind: 'command', pattern: 'npm test' }]);
  await rules('remove', listed[1].id.slice(0, 8));
  await bo.client.send('@tester', 'again');
  await decideApproval(ada.client, await requestOf('tester'), 'deny');
});

test('in a worktree, a turn that waits lets the next one start, and one rule approves both', async () => {
  const { ada } = workspace;
  const { dir: cwd } = new Script(join(ada.dir, 'site'), [asks('make')]);
  const git = (...args: string[]) => execFileSync('git', args, { cwd, env: ada.env });
  git('init', '--quiet');
  git('add', '.');
  git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '--quiet', '--message=Start');
  await place(ada, { name: 'site', runtime: Script.runtime('acp'), cwd, worktree: true, parallel: 1 });
  const sent = [await ada.client.send('general', '@site one'), await ada.client.send('general', '@site two')];
  for (const { id } of sent) await untilDelivery(ada.client, id, { reason: 'approval' });
  await decideApproval(ada.client, await requestOf('site'), 'approve', true);
  for (const { id } of sent) await untilDelivery(ada.client, id, { state: 'answered' });
});

describeInBrowser('in the web app', ({ signIn }) => {
  test("a card says who asked and what it would always allow, and the agent's page removes that rule", async () => {
    const { ada } = workspace;
    const cy = await workspace.addPerson('cy');
    const { dir } = await addScripted(ada, 'linter', [asks('npm run lint')], { respondTo: 'anyone' });
    const { id } = await cy.client.send('@linter', 'Please fix the <b>lint</b> errors');
    const page = await signIn(ada, '/needs-you');
    const card = page.getByRole('article', { name: 'linter asks for your approval' });
    const text = await card.innerText();
    for (const part of ['Asked by cy', 'fix the <b>lint</b> errors', dir, 'starts with npm run lint'])
      expect(text).toContain(part);
    await expectAccessible(page);
    await button(card, 'Always approve').press('Enter');
    await untilDelivery(cy.client, id, { state: 'answered' });

    await page.goto('/agents/linter');
    const rules = page.getByRole('region', { name: 'Rules' });
    await rules.getByText('npm run lint').waitFor();
    await expectAccessible(page);
    await button(rules, 'Remove npm run lint').click();
    await rules.getByText('None yet').waitFor();
    expect(await ada.wilco('rules', 'list', '--agent', 'linter')).toEqual([]);
  });
});
