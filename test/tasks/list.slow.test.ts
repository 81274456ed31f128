import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { commandTemplate } from '../../src/protocol/control.ts';
import { isUnseen } from '../../src/protocol/task-groups.ts';
import { paths } from '../../src/web/paths.ts';
import type { Machine } from '../support/machine.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith } from '../support/needs.ts';
import { BIN, findProgram } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, untilText } from '../web/support/browser.ts';
import { makeTask, OPEN_PULL_REQUEST } from './list-support.ts';

async function setUp(env = {}) {
  const workspace = await startWorkspace({ run: 'relay', env: { WILCO_LEASE: '1h', ...env } });
  const { url, ada } = workspace;
  const host = await createManualHost({ url, ada: { wilco: ada.client, key: ada.home.key('identity') } });
  await host.place('builder');
  await host.beat();
  await makeTask(host, ada.client, '@builder Fix the typo', 'landed', { costUsd: 0.25 });
  await makeTask(host, ada.client, '@builder Write a novel', 'failed');
  const review = await makeTask(host, ada.client, '@builder Back off faster', 'review', { costUsd: 1.5 });
  const countUnseen = async () => (await ada.client.call('tasks.overview', {})).tasks.filter(isUnseen).length;
  return { ...workspace, host, review, countUnseen };
}

const script = { name: 'script', path: findProgram('script'), install: 'sudo apt-get install bsdutils' };

describeWith(script, 'wilco tasks', (program) => {
  async function onTerminal({ env }: Machine, flags: string, more = {}) {
    const args = ['-qec', `node '${BIN}' tasks ${flags}`, '/dev/null'];
    return (await promisify(execFile)(program, args, { env: { ...env, NO_COLOR: '1', ...more } })).stdout;
  }

  test('marks what it shows only for a person who reads the whole list on a terminal', async () => {
    const { ada, review, countUnseen, addOutsideAgent } = await setUp();
    const agent = await addOutsideAgent('helper');
    const [piped, json, filtered, forAgent] = await Promise.all([
      ada.run(['tasks']),
      onTerminal(ada, '--json'),
      onTerminal(ada, '--state landed --agent builder'),
      onTerminal(ada, '', agent.env),
    ]);
    expect(piped.stdout).toMatch(
      /^Needs you \(1\): \$1\.50\n.*\n.*review +Back off faster .*\$1\.50 +1 file, \+1 -0\n/,
    );
    expect(piped.stdout).toContain(`Land it with \`wilco land ${review.id.slice(0, 8)}\``);
    expect(piped.stdout).toContain('Finished since you last looked (2): at least $0.25');
    expect(JSON.parse(json)).toMatchObject([{ state: 'review' }, { state: 'failed' }, { state: 'landed' }]);
    expect([filtered, forAgent].map((it) => it.includes('Write a novel'))).toEqual([false, true]);
    expect(await countUnseen()).toBe(2);

    await ada.run(['tasks', JSON.parse(json)[1].id, '--mark-seen']);
    expect(await countUnseen()).toBe(1);
    expect(await onTerminal(ada, '')).toMatch(/Fix the typo.*now marked as seen/s);
    const [again, since] = await Promise.all([ada.run(['tasks']), ada.run(['tasks', '--since', '1h'])]);
    expect(again.stdout).not.toContain('Finished');
    expect(since.stdout).toContain('Finished earlier (2)');
  });
});

describeInBrowser('the Tasks page', ({ signIn }) => {
  const group = (page: Page, name: string) => page.getByRole('region', { name });
  const untilFocused = (page: Page, text: string) => untilText(page.locator('.task-title:focus'), text);

  test('follows the work, and is cleared by keyboard with no row vanishing', async () => {
    const { ada, host, review, countUnseen } = await setUp();
    const page = await signIn(ada, paths.agents);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.getByRole('heading', { name: 'Agents', level: 1 }).waitFor();
    await press('g');
    await untilText(group(page, 'Needs you'), /Back off faster.*\$1\.50.*Review and land/s);
    await untilText(group(page, 'Finished since'), /Write a novel\s+cost unknown.*it is too long/s);
    await untilText(group(page, 'Finished since'), 'until you open it or mark it as seen');
    await expectAccessible(page);

    await page.locator('[data-settled=true]').getByRole('link', { name: 'Review and land' }).click();
    await page.getByRole('heading', { name: 'Back off faster', level: 1 }).waitFor();
    await page.getByRole('button', { name: 'Back' }).click();
    await untilFocused(page, 'Back off faster');
    await press('f', 'Escape');

    const pullRequest = { ...OPEN_PULL_REQUEST, revision: review.revision };
    const checks = { status: 'running' as const, total: 1, failed: [] };
    await host.call('pullRequest', { task: review.id, branch: review.branch, pullRequest: { ...pullRequest, checks } });
    await untilText(group(page, 'Waiting for CI'), '#12 open, CI running');

    // The focus follows a row that moves, and Back returns to it.
    await press('j', 'j', 'a');
    await untilText(group(page, 'Working'), 'Write a novel');
    await untilFocused(page, 'Write a novel');
    await press('Enter');
    await page.waitForURL(/\/c\//);
    await page.goBack();
    await untilFocused(page, 'Write a novel');
    await host.answer(await host.take(), 'The end.');
    await review.land();
    await until(
      'all have finished',
      () => group(page, 'Finished since').getByRole('listitem').count(),
      (n) => n === 3,
    );

    await press('k', 'e');
    await until('one is seen', countUnseen, (count) => count === 2);
    await press('Shift+M');
    await untilText(page.locator('.task-summary'), 'Nothing is open or new');
    expect(await page.locator('.task-row[data-cleared]').count()).toBe(3);

    await host.beat([], { mode: 'goodbye' });
    await page.setViewportSize({ width: 360, height: 700 });
    await page.reload();
    await page.getByRole('link', { name: 'All finished tasks' }).click();
    await page.getByLabel('State').selectOption('done');
    await page.waitForURL('/tasks?view=finished&state=done');
    await until(
      'one row passes',
      () => page.locator('.task-title').allInnerTexts(),
      (all) => `${all}` === 'Write a novel',
    );
    await expectAccessible(page);
    expect(await page.locator('.page-body').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  });

  test('starts a stopped agent, resumes a chain, and opens a request that has no text', async () => {
    const { ada, host, review } = await setUp({ WILCO_BUDGET: '0' });
    const untitled = await makeTask(host, ada.client, '@builder', 'done');
    const pullRequest = { ...OPEN_PULL_REQUEST, revision: review.revision };
    const feedback = [{ key: 'c1', type: 'comment' as const, from: 'bo', text: 'Rename it.' }];
    await host.call('pullRequest', { task: review.id, branch: review.branch, pullRequest, feedback });
    await ada.client.publish(commandTemplate((await host.place('sleepy')).pubkey, 'stop'));
    await ada.client.send('general', '@sleepy Wake up');

    const page = await signIn(ada, paths.tasks());
    const settled = page.locator('[data-settled=true]');
    await settled.getByRole('button', { name: 'Start the agent' }).dblclick();
    await untilText(page.locator('.task-summary'), '1 working');
    // The row that has been dealt with must not move away as the next one is pressed.
    await settled.getByRole('button', { name: 'Resume' }).click({ delay: 100 });
    await untilText(page.locator('.task-summary'), /^2 working/);
    await settled.getByRole('link', { name: 'Read the thread' }).click({ delay: 100 });
    await page.waitForURL(new RegExp(`/c/.*/${untitled.id}`));
  });
});
