import { expect, test } from 'vitest';
import { addScripted } from '../agents/scripted.ts';
import { createManualHost } from '../support/manual-host.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';
import { button, composer } from './support/chat.ts';

const COMMANDS = [
  { name: 'review', description: 'Review a pull request', hint: '[number]' },
  { name: 'tidy', description: 'Remove <b>dead</b> code', hint: null },
  ...Array.from({ length: 20 }, (_, at) => ({ name: `skill-${at}`, description: 'Makes the list scroll', hint: null })),
];

describeInBrowser("an agent's settings and commands", ({ signIn }) => {
  const workspace = sharedWorkspace({ env: { WILCO_LEASE: '60s' } });

  test('the composer fetches slash commands once, and says when it cannot', async () => {
    const { ada, url } = workspace;
    const host = await createManualHost({ url, ada: { key: ada.home.key('identity'), wilco: ada.client } });
    await host.place('scout');
    const page = await signIn(ada, `/c/${(await ada.client.channel('general')).id}`);
    const note = page.locator('.slash-note');
    await composer(page).pressSequentially('@scout /');
    await untilText(note, "scout's host is offline");

    await host.beat();
    await untilText(note, "Loading scout's commands");
    const { event } = await until('the host is asked', async () => (await host.beat()).commands[0]);
    await host.beat([], { commandsDone: [{ id: event.id, error: null, result: JSON.stringify(COMMANDS) }] });
    await untilText(page.getByRole('option'), /\/review \[number\]\s+Review a pull request/);
    await untilText(page.getByRole('option'), 'Remove <b>dead</b> code');
    await expectAccessible(page);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    expect(await composer(page).inputValue()).toBe('@scout /tidy ');

    await page.getByRole('navigation').getByRole('link', { name: 'Agents' }).click();
    await button(page, 'More for scout').click();
    await page.getByRole('menuitem', { name: 'Message' }).click();
    await composer(page).pressSequentially('/rev');
    await page.keyboard.press('Tab');
    expect(await composer(page).inputValue()).toBe('/review ');
    expect((await host.beat()).commands).toEqual([]);
  });

  test("the agent's page shows masked settings, and follows an edit", async () => {
    const { ada } = workspace;
    await addScripted(ada, 'fizz', [[]], { env: { TOKEN: 'hunter2' }, effort: 'high' });
    const page = await signIn(ada, '/agents/fizz');
    const settings = page.getByRole('region', { name: 'Settings' });
    await untilText(settings, /Effort\s+high.*TOKEN=\*\*\*/s);
    await expectAccessible(page);

    await button(settings, 'Edit settings').click();
    await page.getByLabel('Effort').fill('max');
    await button(page, 'Save').click();
    await untilText(page.getByRole('alert'), 'does not offer the effort max');
    await page.getByLabel('Effort').fill('');
    await button(page, 'Save').click();
    await untilText(settings, /^(?!.*Effort).*TOKEN=/s);
  });
});
