import { expect, test } from 'vitest';
import { startReceiver } from '../support/receiver.ts';
import { startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';

describeInBrowser('notifiers and workflows', ({ signIn }) => {
  test('a notifier is added and tested; a workflow is written, fails, is fixed and runs', async () => {
    const { ada } = await startWorkspace({ run: 'relay' });
    const receiver = await startReceiver();
    const page = await signIn(ada, '/settings');
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();

    await press('Add a notifier');
    await page.getByLabel('Address', { exact: true }).fill(`${receiver.url}/topic`);
    await press('Add');
    await untilText(page.getByRole('alert'), 'private or loopback');
    await page.getByLabel('Allow a private address').check();
    await expectAccessible(page);
    await press('Add');
    await press('Test ntfy');
    await untilText(page.getByRole('region', { name: 'Notifiers' }), /Sent \d/);
    expect(receiver.requests).toMatchObject([{ path: '/topic', body: expect.stringContaining('This is a test') }]);

    await page.getByRole('link', { name: 'Workflows' }).click();
    await press('New workflow');
    const file = page.getByLabel('File');
    const starter = await file.inputValue();
    await file.fill(starter.replace('send_message', 'send_dm'));
    await press('Save');
    await untilText(page.getByRole('alert'), 'Line 8: action: Wilco has no action "send_dm"');
    await expectAccessible(page);
    await file.fill(`${starter}    channel: nowhere\n`);
    await press('Save');
    await press('Run now');
    await untilText(page.getByRole('list', { name: 'Runs' }), 'ada can read no channel named "nowhere"');
    await untilText(page.getByRole('link', { name: 'Needs you' }), '1');
    await expectAccessible(page);

    await press('Edit');
    await file.fill(starter.replace(/"@.*/, '"<b>good</b> morning"'));
    await press('Save');
    await press('Run now');
    await page.getByRole('link', { name: 'Message', exact: true }).click();
    await untilText(page.locator('[data-message]'), /ada\s+workflow[\s\S]*<b>good<\/b> morning/);
  });
});
