import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { paths } from '../../src/web/paths.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, messageRow, untilText } from '../web/support/browser.ts';
import { button, threadPane } from '../web/support/chat.ts';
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
    await button(page, 'Show revision 2').click();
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
    await page.getByText("Your review is in the task's thread.").waitFor();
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
    await button(need, 'Run again').click();
    await until('it has run again', () => sh('cat ~/checks') === 'run\nrun');
    await untilTask(ada, id, 'review');

    await card(need, 1).getByRole('link', { name: 'Review' }).click();
    await untilText(changes(page), 'fixer');
    await expectAccessible(page);
    await button(page, 'Land…').dblclick();
    await button(dialog(page), 'Land anyway').click();
    await untilText(dialog(page), /conflicts with main.*main\.txt/s);
    await button(dialog(page), 'Ask fixer to resolve it').dblclick();
    await button(page, 'Show revision 2').click();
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

  test("work in a Solo chat shows in the task's thread, and a colleague sees only its names and counts", async () => {
    const { ada, addPerson } = workspace;
    await addAgent('hand', makeRepository(ada, 'site').dir);
    const lead = await workspace.addOutsideAgent('lead');
    const asked = await ada.client.send('general', '@lead have the page made');
    const { channel } = await ada.client.call('messages.get', { id: asked.id });
    const [page, theirs] = [await signIn(ada, paths.thread(channel, asked.id)), await signIn(await addPerson('bo'))];
    await messageRow(threadPane(page), asked.id).waitFor();

    const stop = new AbortController();
    await lead.client.serve(
      async () => {
        const solo = await lead.client.createChannel('page', { solo: true });
        await lead.client.send(solo.id, '@hand echo walrus > page.txt');
        stop.abort();
        return 'It is under way.';
      },
      { signal: stop.signal },
    );
    await untilText(card(threadPane(page), 1), '1 file +1 −0');

    await theirs.goto(paths.task(asked.id));
    await untilText(changes(theirs), /page\.txt.*\+1 −0/s);
    await untilText(theirs.getByRole('main'), 'not their lines');
    expect(await theirs.content()).not.toContain('walrus');
    expect(await button(theirs, /Land|Discard/).count()).toBe(0);

    await card(threadPane(page), 1).getByRole('link', { name: 'Review' }).click();
    await button(page, 'Discard…').click();
    await button(dialog(page), 'Discard').click();
    await theirs.getByText('Discarded by ada').waitFor();
    await button(page, 'Back').click();
    await untilText(card(threadPane(page), 1), 'Discarded by ada');
  });
});
