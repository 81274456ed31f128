import { expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { addEcho } from '../agents/puppet.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, PHONE, untilText } from './support/browser.ts';
import { button, composer, rowWith, say, threadPane } from './support/chat.ts';

describeInBrowser('the composer', ({ signIn }) => {
  const workspace = sharedWorkspace();

  test('warns of a stopped agent and of an absent one, fixes both, and follows up in the thread', async () => {
    const { ada } = workspace;
    const fizz = await addEcho(ada, 'fizz');
    await sendCommand(ada.client, fizz.pubkey, 'stop');
    const { id: channel } = await ada.client.createChannel('ops');
    const page = await signIn(ada, `/c/${channel}`);
    const warnings = page.locator('.warnings');

    await composer(page).pressSequentially('@fi');
    await untilText(page.getByRole('option'), /fizz.*not in this channel\s+stopped/s);
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await page.keyboard.type('ping');
    await untilText(warnings, /fizz is (stopped|not in this channel)\./);
    await button(warnings, 'Add').click();
    await untilText(warnings, 'fizz is stopped.');
    await button(warnings, 'Start').click();
    await untilText(warnings, /^$/);
    await composer(page).press('Enter');
    await untilText(rowWith(page, '@fizz ping').locator('.answer'), 're: fizz ping');

    await page.getByRole('link', { name: 'Follow up' }).click();
    const thread = threadPane(page);
    await untilText(thread.locator('.recipients'), /Asks\s+fizz/);
    await button(thread, 'Do not ask fizz').click();
    await say(thread, 'a note');
    await say(thread, 'and on Linux?');
    await rowWith(thread, 're: and on Linux?').waitFor();
    const { deliveries } = await ada.client.call('sent', {});
    expect(deliveries.filter((it) => it.channel === channel)).toHaveLength(2);
    await expectAccessible(page);
  });

  test('a mention in bold, in brackets or in capitals makes one delivery', async () => {
    const { client } = workspace.ada;
    await addEcho(workspace.ada, 'scout');
    const page = await signIn(workspace.ada, `/c/${(await client.channel('general')).id}`);
    for (const text of ['**@scout** look', '(@scout)', '@Scout!']) await say(page, text);

    const rows = page.locator('[data-message]:has(.mention)');
    await until(
      'three are stored',
      () => rows.count(),
      (count) => count === 3,
    );
    for (const row of await rows.all()) {
      const { deliveries } = await client.call('deliveries', { id: await row.getAttribute('data-message') });
      expect(deliveries.map(({ to }) => to)).toEqual(['scout']);
    }
  });

  test("on a phone, a DM to someone else's agent warns about the Solo chat, and is answered there", async () => {
    await addEcho(workspace.ada, 'open', { respondTo: 'anyone' });
    await addEcho(workspace.ada, 'shy');
    const page = await signIn(await workspace.addPerson('bo'), '/dm/shy', { ...PHONE, colorScheme: 'dark' });
    await untilText(page.locator('.warnings'), /^shy answers only its owner, ada\.$/);

    await button(page, 'Open the sidebar').tap();
    await button(page, 'New direct message').tap();
    await page.getByRole('option', { name: 'open' }).tap();
    await untilText(page.locator('.warnings'), 'open answers in a Solo chat, which its owner ada can read.');
    await say(page, 'hello');
    await untilText(page.locator('.answer'), 're: hello');
    await expectAccessible(page);
    await page.getByRole('link', { name: 'in a Solo chat' }).tap();
    await untilText(page.locator('.page-header'), /(ada, open|open, ada)\s+Solo chat/);
    await rowWith(page, 're: hello').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
  });
});
