// What a real host reports of its turns, as the command and the page show it.
import { expect, test } from 'vitest';
import { addScripted } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { makeRepository } from '../tasks/support.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, PHONE, untilText } from '../web/support/browser.ts';

const workspace = sharedWorkspace({ env: LONG_LEASE });

const send = async (text: string, replyTo?: string) =>
  (await workspace.ada.client.send('general', text, { replyTo })).id;

async function ask(text: string, replyTo?: string) {
  const id = await send(text, replyTo);
  await untilDelivery(workspace.ada.client, id, { state: 'answered' });
  return id;
}

const usageOf = async (agent: string) =>
  (await workspace.ada.client.call('usage', {})).find(({ name }) => name === agent);

const untilUsage = (agent: string, wanted: object) =>
  until(
    `${agent} has used ${JSON.stringify(wanted)}`,
    () => usageOf(agent),
    (row) => Object.entries(wanted).every(([key, value]) => row?.[key] === value),
  );

test("a session's running total is counted once, through a follow-up, a sleep, a zero and a cancel", async () => {
  const { ada } = workspace;
  const script = await addScripted(ada, 'scout', [
    [{ cost: 1 }, { say: 'Started.' }, { later: [{ wait: 'report' }, { say: 'Finished.' }, { cost: 3 }] }],
    [{ cost: 3.5 }, { say: 'Resumed.' }],
    [{ cost: 0 }, { say: 'Recovered.' }],
    [{ cost: 4 }, { tool: 'think' }, { wait: 'never' }],
  ]);
  const task = await ask('@scout build it');
  script.open('report');
  await until('it has reported', async () => (await threadOf(ada.client, task)).some((it) => it.text === 'Finished.'));
  await ada.wilco('agents', 'sleep', 'scout');
  await ask('@scout go on', task);
  await ask('@scout once more', task);
  expect(await usageOf('scout')).toMatchObject({ turns: 4, tokens: 30, costUsd: 3.5 });

  const id = await send('@scout think hard', task);
  await script.turn(4);
  await ada.client.call('cancel', { id });
  await untilUsage('scout', { turns: 5, costUsd: 4 });
  expect(await ada.wilco('usage', '--by', 'task')).toMatchObject([{ name: task, title: 'build it', costUsd: 4 }]);
  expect((await ada.client.call('tasks.get', { id: task })).costUsd).toBe(4);
});

test('a check that passes is no turn, and a command has no known cost', async () => {
  const { ada } = workspace;
  const { dir } = makeRepository(ada, 'app');
  const options = ['--cwd', dir, '--worktree', '--check', 'true'];
  await ada.wilco('agents', 'add', 'script', '--exec', 'touch new.txt; echo Done.', ...options);
  const id = await ask('@script add a file');
  await until('it is checked', async () => (await ada.client.call('tasks.get', { id })).state === 'review');
  const { stdout } = await ada.run(['usage', '--since', '1h']);
  expect(stdout).toMatch(/^script +1 +unknown +unknown\ntotal +6 +at least 30 +at least \$4\.00$/m);
});

describeInBrowser('the Usage page', ({ signIn }) => {
  test('shows the same figures, as a chart and as tables, at any width', async () => {
    const page = await signIn(workspace.ada, undefined, PHONE);
    await page.getByRole('button', { name: 'Open the sidebar' }).click();
    await page.getByRole('link', { name: 'Usage' }).click();
    await untilText(page.getByRole('table', { name: 'Usage by agent' }), /script\s+1\s+unknown\s+unknown/);
    await page.getByRole('link', { name: 'build it' }).waitFor();
    await page.getByRole('img', { name: 'Cost by day' }).locator('.unknown').first().waitFor();
    await page.getByText('Show the chart as a table').click();
    await untilText(page.getByRole('table', { name: 'Usage by day' }), 'at least $');
    await expectAccessible(page);
    expect(await page.locator('.page-body').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);

    await page.setViewportSize({ width: 1280, height: 800 });
    await page.getByRole('button', { name: '7 days' }).click();
    await page.getByRole('button', { name: 'Turns' }).click();
    const bars = page.getByRole('img', { name: 'Turns by day' });
    expect([await bars.locator('.day').count(), await bars.locator('.unknown').count()]).toEqual([7, 0]);
    await expectAccessible(page);
  });
});
