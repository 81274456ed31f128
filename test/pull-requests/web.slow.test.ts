import { beforeAll, expect, test } from 'vitest';
import { paths } from '../../src/web/paths.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { card, dialog, overflowsSideways } from '../tasks/web-support.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, PHONE, untilText } from '../web/support/browser.ts';
import { button, threadPane } from '../web/support/chat.ts';
import { createScriptedHost, EXPIRED, LINK, RED_CI, type ScriptedHost } from './lines-support.ts';

describeInBrowser('a pull request in the web app', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay', env: { WILCO_BUDGET: '0', WILCO_LEASE: '5m' } });
  let host: ScriptedHost;
  beforeAll(async () => {
    host = await createScriptedHost(workspace.ada);
  });

  test('is opened once despite a refusal, a double click and a lost connection, and the choice is remembered', async () => {
    const task = await host.startTask('fix the form');
    const page = await signIn(workspace.ada, paths.task(task.id));
    await button(page, 'Open a pull request…').dblclick();
    await dialog(page).getByLabel('Description').fill('It lost\nits input.');
    await dialog(page).getByLabel('Title').fill('Fix the login form');
    await expectAccessible(page);
    await button(dialog(page), 'Open pull request').dblclick();
    const first = await host.nextCommand();
    const message = 'Fix the login form\n\nIt lost\nits input.';
    expect(first.request).toMatchObject({ pr: true, autoPush: false, message });
    await button(dialog(page), 'Opening…').waitFor();
    await task.report({ state: 'opening', number: null, url: null, revision: null, problem: EXPIRED });
    await first.reply('GitHub refused the token.');
    await untilText(dialog(page).getByRole('alert'), 'GitHub refused the token.');

    await page.keyboard.press('Escape');
    await button(page, 'Try again').click();
    await button(dialog(page), 'Open pull request').click();
    const second = await host.nextCommand();
    expect(second.request).toMatchObject({ message });
    await page.route('**/api/v1/**', (route) => route.abort());
    await untilText(dialog(page).getByRole('alert'), 'may have been pushed');
    await page.unrouteAll();
    await task.report({});
    await second.reply();
    await untilText(dialog(page), /This revision is pushed.*#12 open, no checks/s);
    await page.keyboard.press('Escape');

    const revision = await task.followUp();
    await button(page, 'Show the newer revision 2').click();
    await button(page, 'Push revision 2…').click();
    await button(dialog(page), 'Push').click();
    const push = await host.nextCommand();
    expect(push.request).toMatchObject({ pr: true, revision, message: 'Update to revision 2 by builder' });
    await task.report({ revision });
    await push.reply();
    await page.getByText('Revision 2 is pushed.').waitFor();
    await button(page, 'Discard…').click();
    await untilText(dialog(page), 'pull request #12, which stays open');

    await page.goto(paths.task((await host.startTask('another')).id));
    await button(page, 'Land…').waitFor();
    await page.keyboard.press('l');
    await untilText(dialog(page), 'Open a pull request for revision 1');
    await button(dialog(page), 'Land instead').click();
    await button(dialog(page), 'Land').waitFor();
  });

  test('shows each state on a phone, with what can be done next', async () => {
    const task = await host.startTask('speed it up');
    const facts = { checks: RED_CI, review: 'changes_requested', hasConflicts: true, ignoredComments: 2 } as const;
    await task.report({ ...facts, problem: EXPIRED });
    const page = await signIn(workspace.ada, paths.needsYou, { ...PHONE, colorScheme: 'dark' });
    const need = page.getByRole('article').filter({ hasText: 'speed it up' });
    await untilText(need, /fix a problem.*CI failed.*changes requested.*has conflicts.*2 comments.*gh auth login/s);
    expect(await need.getByRole('link', { name: 'test (ubuntu)' }).getAttribute('href')).toBe(`${LINK}/checks/1`);
    await expectAccessible(page);
    await button(need, 'Try again').click();
    const retry = await host.nextCommand();
    expect(retry.request).toMatchObject({ pr: true, revision: task.revision });
    await task.report(facts);
    await retry.reply();

    await card(need, 1).getByRole('link', { name: 'Review' }).click();
    await page.getByRole('region', { name: 'Changes' }).waitFor();
    await page.getByRole('checkbox', { name: 'Push automatically' }).click();
    await untilText(dialog(page), 'code that you have not read');
    await button(dialog(page), 'Push automatically').click();
    const change = await host.nextCommand();
    expect(change.request).toMatchObject({ autoPush: true });
    await task.report({ ...facts, autoPush: true });
    await change.reply();
    await page.getByRole('checkbox', { name: 'Push automatically', checked: true }).waitFor();
    await task.report({ state: 'closed' });
    await page.getByText('It was closed without a merge.').waitFor();
    expect(await overflowsSideways(page)).toBe(false);

    await task.report({}, [{ key: 'c1', type: 'comment', from: 'bo', text: 'Rename it.' }]);
    await page.goto(paths.thread((await workspace.ada.client.call('tasks.get', { id: task.id })).channel, task.id));
    await untilText(threadPane(page), /builder \(the pull request's feedback\) held/);
    await button(threadPane(page), 'Resume').click();
    await threadPane(page).getByText('No longer applies').waitFor();
    await host.answer(await host.take(), 'It has a good name.');

    await task.report({ state: 'pushed', number: null });
    await threadPane(page).getByRole('link', { name: 'Pull request on forge.example' }).waitFor();
    await task.report({ state: 'merged' });
    await task.merge('abcdef12'.repeat(5));
    await untilText(card(threadPane(page), 1), 'Merged into main as abcdef12');
  });
});
