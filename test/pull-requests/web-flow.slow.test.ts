import { expect, test } from 'vitest';
import { paths } from '../../src/web/paths.ts';
import { addBuilder, ask } from '../tasks/support.ts';
import { card, dialog } from '../tasks/web-support.ts';
import { describeInBrowser, untilText } from '../web/support/browser.ts';
import { button, threadPane } from '../web/support/chat.ts';
import { sharedGitHub } from './support.ts';

describeInBrowser('a pull request with a real host', ({ signIn }) => {
  const workspace = sharedGitHub();

  test('goes from the button, through red CI and a fix, to a merge', async () => {
    const { ada, github } = workspace;
    const app = await github.addRepository(ada, 'app');
    const command = 'echo "$WILCO_PURPOSE" >> work.txt; echo done';
    await addBuilder(ada, 'builder', app.dir, { runtime: { type: 'exec', command }, check: 'true' });
    const { id, channel } = await ask(ada, 'builder', 'fix the form');
    const page = await signIn(ada, paths.thread(channel, id));
    const thread = threadPane(page);

    await button(card(thread, 1), 'Open a pull request…').click();
    await dialog(page).getByLabel('Description').fill('It lost its input.');
    await ada.host.stop();
    await button(dialog(page), 'Open pull request').click();
    await untilText(dialog(page).getByRole('alert'), 'is offline');
    await ada.host.start();
    await button(dialog(page), 'Open pull request').dblclick();
    await untilText(card(thread, 1), /Pull request #1.*no checks/s);
    expect(await app.list()).toMatchObject([{ title: 'Fix the form', body: expect.stringContaining('It lost its') }]);

    await app.addCheck(1, 'unit', { conclusion: 'failure', log: 'Expected 1.' });
    await untilText(card(thread, 2), /CI failed.*unit.*Revision 2 is not pushed yet/s);
    await button(card(thread, 2), 'Push revision 2…').click();
    await button(dialog(page), 'Push').click();
    await untilText(card(thread, 2), /Waiting to be merged.*no checks/s);

    const commit = await app.merge(1);
    await untilText(card(thread, 2), `Merged into main as ${commit.slice(0, 12)}`);
    expect(app.inBare('git show main:work.txt')).toBe('ask\nfeedback');
  });
});
