import { expect, test } from 'vitest';
import { DAY } from '../../src/protocol/time.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { runSql } from '../support/database.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { relayOn } from '../support/relay.ts';
import { startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, untilText } from '../web/support/browser.ts';

const makeOld = (database: string) => runSql(database, `update event set stored_at = stored_at - ${40 * DAY}`);

test('the command refuses a typo, and shows the dry run and changes nothing without --yes', async () => {
  const relay = await relayOn(sqlite);
  const ada = new Machine();
  makeRelayHome(ada.home, relay);
  await relay.ada.wilco.send('general', 'long ago');
  await makeOld(relay.database);

  const attempts = ['3d', '6m', '30', '30d'].map((age) => ada.run(['retention', 'set', '--messages', age]));
  const [tooShort, months, bare, unconfirmed] = await Promise.all(attempts);
  for (const { stderr } of [tooShort, months, bare]) expect(stderr).toContain('from 7d to 3650d');
  expect(unconfirmed.stderr).toMatch(/would delete:\s+1 message in 1 thread \(\d+ B\).*add --yes/s);
  expect((await ada.wilco('retention', 'dry-run')).days.messages).toBe(null);
  await ada.wilco('retention', 'set', '--messages', '50d', '--files', '9d', '--yes');
  const { days } = await ada.wilco('retention', 'set', '--files', 'forever');
  expect(days).toEqual({ messages: 50, files: null, steps: null, patches: null });
});

describeInBrowser('retention', ({ signIn }) => {
  test('an admin confirms the dry run, and the old message leaves a tab that is open', async () => {
    const { ada } = await startWorkspace({ run: 'relay' });
    await ada.client.send('general', 'long ago');
    await makeOld(ada.env.WILCO_DATABASE);
    await ada.client.send('general', 'today');
    const [channel, page] = [await signIn(ada, '/'), await signIn(ada, '/settings')];
    await channel.getByRole('link', { name: 'general' }).first().click();
    await channel.getByText('long ago').waitFor();

    const section = page.getByRole('region', { name: 'Retention' });
    await section.getByRole('button', { name: 'Change…' }).click();
    await page.getByLabel('Messages', { exact: true }).fill('30');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await untilText(page.getByRole('list', { name: 'Deleted now' }), '1 message in 1 thread');
    expect(await page.locator(':focus').innerText()).toBe('Back');
    await page.getByRole('button', { name: 'Start deleting' }).click();
    await untilText(section, 'It deleted 1 message in 1 thread');
    await channel.getByText('long ago').waitFor({ state: 'detached' });
    await channel.getByText('today', { exact: true }).waitFor();
  });
});
