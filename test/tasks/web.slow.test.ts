import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { paths } from '../../src/web/paths.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, messageRow, untilText } from '../web/support/browser.ts';
import { button, rowWith, threadPane } from '../web/support/chat.ts';
import { addBuilder, ask, makeRepository, untilTask } from './support.ts';
import { card, changes, comment, dialog } from './web-support.ts';

describeInBrowser('a review', ({ signIn }) => {
  const workspace = sharedWorkspace();

  /** A prose request, as the page sends them, runs `~/NAME` instead. */
  function addAgent(name: string, cwd: string, more: Parameters<typeof addBuilder>[3] = {}) {
    const command = `text=$(sed "1s/^@[^ ]* //"); case $WILCO_PURPOSE:$text in check:*) ;; *:Please*) . ~/${name} ;; *) eval "$text" ;; esac; echo done`;
    writeFileSync(join(workspace.ada.dir, name), ':');
    return addBuilder(workspace.ada, name, cwd, { runtime: { type: 'exec', command }, ...more });
  }

  test('comments made by keyboard outlast a reload and a revision, and are sent once over a bad network', async () => {
    const { ada } = workspace;
    await addAgent('writer', makeRepository(ada, 'notes').dir);
    const { id } = await ask(ada, 'writer', `sed -i "2c$(printf '\\100')ada two" main.txt; echo new > other.txt`);
    const page = await signIn(ada, paths.task(id));
    await untilText(changes(page), '@ada two');
    for (const key of 'jjjj') await page.keyboard.press(key);
    await page.keyboard.press('Enter');
    await page.keyboard.type('Spell it out');
    await page.reload();
    await untilText(changes(page).getByRole('form', { name: 'Comment on line 2' }), 'Spell it out');
    await page.keyboard.press('v');
    await comment(page, 'removed line 2', 'Why did this go?');
    await expectAccessible(page);

    await ask(ada, 'writer', 'sed -i 1izero main.txt', id);
    await button(page, 'Show the newer revision 2').click();
    await untilText(changes(page).locator('[data-type=added][data-commented]'), '@ada two');

    // The relay stores the message, and the page never hears so.
    await page.route('**/api/v1/publish', (route) => route.fetch().then(() => route.abort()));
    await page.keyboard.press('s');
    await page.keyboard.type('Nearly there.');
    await page.keyboard.press('Control+Enter');
    await page.getByText('has not confirmed your review').waitFor();
    await page.reload();
    await page.getByText('has not confirmed your review').waitFor();
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.getByText('Your review has been sent.').waitFor();
    const sent = (await threadOf(ada.client, id)).filter(({ text }) => text.includes('Nearly there.'));
    expect(sent.map(({ text }) => text)).toEqual([expect.stringMatching(/Spell it out.*old side.*Why did this go/s)]);
    expect(await changes(page).getByRole('form').count()).toBe(0);
  });

  test('a failed check and a conflict are dealt with from "Needs you", and double clicks land once', async () => {
    const { ada } = workspace;
    const { dir, sh } = makeRepository(ada, 'shop');
    await addAgent('fixer', dir, { check: 'echo run >> ~/checks; exit 1' });
    writeFileSync(join(ada.dir, 'fixer'), 'sed -i "/^[<=>]/d" main.txt');
    const { id } = await ask(ada, 'fixer', 'sed -i 1cfixer main.txt');
    sh('sed -i 1cada main.txt; git commit -qam Mine');
    const page = await signIn(ada, paths.needsYou, { colorScheme: 'dark' });
    const need = page.getByRole('article').filter({ hasText: 'shop' });
    await button(need, 'Run the check again').click();
    await until('it has run again', () => sh('cat ~/checks') === 'run\nrun');
    await untilTask(ada, id, 'review');

    await card(need, 1).getByRole('link', { name: 'Review' }).click();
    await untilText(changes(page), 'fixer');
    await expectAccessible(page);
    await button(page, 'Land…').dblclick();
    await button(dialog(page), 'Land anyway').click();
    await untilText(dialog(page), /conflicts with main.*main\.txt/s);
    await button(dialog(page), 'Ask fixer to resolve it').dblclick();
    await button(page, 'Show the newer revision 2').click();
    await untilTask(ada, id, 'review');
    expect((await threadOf(ada.client, id)).filter(({ text }) => text.includes('Please resolve'))).toHaveLength(1);

    await ada.host.stop();
    await page.keyboard.press('l');
    await button(dialog(page), 'Land anyway').click();
    await untilText(dialog(page).getByRole('alert'), 'is offline');
    await ada.host.start();
    await button(dialog(page), 'Land anyway').dblclick();
    await page.getByText('Landed on main as').waitFor();
    expect(sh('git rev-list --count main; head -n2 main.txt').split('\n').sort()).toEqual(['3', 'ada', 'fixer']);
  });

  test('a landing is told truthfully after Back, a closed dialog and a lost reply', async () => {
    const { ada } = workspace;
    const { dir, sh } = makeRepository(ada, 'blog');
    await addAgent('poster', dir);
    const { id, channel } = await ask(ada, 'poster', 'echo post > main.txt');
    const page = await signIn(ada, paths.thread(channel, id));
    await card(threadPane(page), 1).getByRole('link', { name: 'Review' }).click();
    await changes(page).waitFor();
    await button(page, 'Land…').click();
    await dialog(page).getByLabel('Commit message').fill('Add a post');
    await page.goBack();
    await dialog(page).waitFor({ state: 'detached' });

    sh('echo mine > main.txt');
    ada.host.freeze();
    await button(threadPane(page), 'Land…').click();
    await button(dialog(page), 'Land').click();
    await page.keyboard.press('Escape');
    ada.host.thaw();
    await untilText(page.getByRole('alert'), 'You have uncommitted changes');

    sh('git checkout -q main.txt');
    ada.host.freeze();
    await page.route('**/api/v1/commands.get', (route) => route.abort());
    await button(threadPane(page), 'Land…').click();
    await button(dialog(page), 'Land').click();
    await untilText(dialog(page).getByRole('alert'), 'may have landed');
    ada.host.thaw();
    await untilText(dialog(page), 'Landed on main');
    expect(await dialog(page).getByRole('alert').count()).toBe(0);
    await page.keyboard.press('Escape');

    await ask(ada, 'poster', 'touch more', id);
    await button(card(threadPane(page), 2), 'Land…').click();
    expect(await dialog(page).getByLabel('Commit message').inputValue()).toBe('Touch more');
    expect(sh('git log --format=%s')).toBe('Add a post\nStart');
  });

  test('work that was delegated from a DM to a Solo chat shows under the answer in the DM, and is discarded there', async () => {
    const { ada } = workspace;
    await addAgent('hand', makeRepository(ada, 'site').dir);
    await addAgent('lead', ada.dir, { worktree: false });
    const { id: channel } = await ada.client.channel('@lead');
    const page = await signIn(ada, paths.channel(channel));
    const { id } = await ada.client.send(channel, `wilco ask hand 'echo hello > page.txt' > /dev/null`);
    await untilText(card(messageRow(page, id), 1), /1 file \+1 −0.*Ready for your review.*page\.txt/s);
    const [{ message }] = (await ada.client.call('tasks.get', { id })).revisions;
    expect((await ada.client.call('messages.get', { id: message })).channel).not.toBe(channel);

    await page.goto(paths.thread(channel, id));
    await card(rowWith(threadPane(page), 'done'), 1)
      .getByRole('link', { name: 'Review' })
      .click();
    await button(page, 'Discard…').dblclick();
    await button(dialog(page), 'Discard').click();
    await page.getByText('Discarded by ada').waitFor();
    await button(page, 'Back').click();
    await untilText(card(threadPane(page), 1), 'Discarded by ada');
  });

  test('a task from someone else\'s DM is reviewed from "Needs you", and its comments go to the Solo chat', async () => {
    const { ada, addPerson } = workspace;
    await addAgent('shared', makeRepository(ada, 'tools').dir, { respondTo: 'anyone' });
    writeFileSync(join(ada.dir, 'shared'), 'echo more >> tool.txt');
    await (await addPerson('cy')).client.send('@shared', 'echo draft > tool.txt');
    const page = await signIn(ada, paths.needsYou);
    await page.getByRole('article').filter({ hasText: 'cannot read' }).getByRole('link', { name: 'Review' }).click();
    await comment(page, 'added line 1', 'Go on.');
    await button(page, 'Send 1 comment…').click();
    await button(dialog(page), 'Send to shared').click();
    await button(page, 'Show the newer revision 2').click();
    await untilText(changes(page), /draft.*more/s);
  });

  test('a colleague who may not ask the agent sees names and counts, and is told why not more', async () => {
    const { ada, addPerson } = workspace;
    await addAgent('keeper', makeRepository(ada, 'vault').dir, { check: 'cat secret.txt' });
    const { id, channel } = await ask(ada, 'keeper', 'echo $((1234 * 5678)) > secret.txt');
    const page = await signIn(await addPerson('bo'), paths.thread(channel, id));
    await untilText(card(threadPane(page), 1), /Waiting for ada to land it.*secret\.txt.*Check passed/s);
    await card(threadPane(page), 1).getByRole('link', { name: 'Review' }).click();
    await untilText(changes(page), /secret\.txt.*\+1 −0/s);
    await untilText(page.getByRole('main'), 'not their lines');
    expect(await page.content()).not.toContain(`${1234 * 5678}`);
    expect(await button(page, /Land|Discard|Check|again/).count()).toBe(0);
  });
});
