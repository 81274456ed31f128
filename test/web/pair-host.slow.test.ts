import { expect, test } from 'vitest';
import { MINUTE } from '../../src/protocol/time.ts';
import { Machine } from '../support/machine.ts';
import { startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, PHONE, untilText } from './support/browser.ts';

describeInBrowser('pairing a host', ({ signIn }) => {
  test('on a phone, an expired link is replaced, its command pairs a machine, and the host is seen to arrive', async () => {
    const { ada } = await startWorkspace({ run: 'relay' });
    const page = await signIn(ada, '/settings', PHONE);
    const dialog = page.getByRole('dialog');
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
    const overflows = () => dialog.evaluate(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);

    await page.route(
      '**/links.pair',
      async (route) => {
        const response = await route.fetch();
        await route.fulfill({ response, json: { ...(await response.json()), expiresAt: Date.now() - MINUTE } });
      },
      { times: 1 },
    );
    await press('Pair a host');
    await untilText(dialog.getByRole('alert'), 'The link expired');
    expect(await dialog.locator('pre').count()).toBe(0);
    await press('Make a new link');
    const [program, ...args] = (await dialog.locator('pre').innerText()).split(' ');
    expect(await dialog.innerText()).toMatch(/works once, until \d.*from this machine only/s);
    await expectAccessible(page);
    expect([program, await overflows()]).toEqual(['wilco', false]);

    const box = new Machine();
    await box.wilco(...args, '--name', 'box');
    await untilText(dialog.getByRole('status'), 'box is paired, and online');
    await expectAccessible(page);
    expect((await box.run(args)).stderr).toContain('already paired');
    await press('Add an agent');
    await page.getByRole('dialog', { name: 'Add an agent' }).getByLabel('Name').waitFor();
  });
});
