// The audit trail, as the command and the page show it.
import { beforeAll, expect, test } from 'vitest';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import type { Machine } from '../support/machine.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, PHONE, untilText } from '../web/support/browser.ts';

const workspace = sharedWorkspace({ run: 'relay' });
let bo: Machine;

beforeAll(async () => {
  const { client } = workspace.ada;
  await Promise.all(Array.from({ length: 50 }, () => client.call('links.invite', {})));
  bo = await workspace.addPerson('bo');
  await workspace.addOutsideAgent('a'.repeat(32), { owner: bo });
  await client.publish(removeFromRelay((await workspace.addPerson('cy')).client.pubkey));
});

test('the command lists the entries for the owner, and tells a member who can', async () => {
  const { ada } = workspace;
  const [text, json, refused] = await Promise.all([
    ada.run(['audit', '--limit', '1', '--since', '1h']),
    ada.wilco('audit', '--person', 'cy'),
    bo.run(['audit']),
  ]);
  expect(text.stdout).toMatch(/^WHEN +WHAT\n\d{4}-\d\d-\d\d \d\d:\d\d:\d\d {2}ada removed cy\n$/);
  expect(text.stderr).toContain('raise --limit');
  expect(json).toMatchObject([{ type: 'member_removed', actor: { name: 'ada' } }, { type: 'member_joined' }]);
  expect(refused.stderr).toContain('owner and admins can read the audit trail');
});

describeInBrowser('the Audit trail page', ({ signIn }) => {
  test('updates live, pages and filters, at any width', async () => {
    const page = await signIn(workspace.ada, undefined, PHONE);
    const rows = page.locator('.audit li');
    await page.getByRole('button', { name: 'Open the sidebar' }).click();
    await page.getByRole('link', { name: 'Audit trail' }).click();
    await untilText(rows.first(), 'ada removed cy');
    await workspace.ada.client.call('links.invite', { uses: 3 });
    await untilText(rows.first(), 'for 3 people');
    await expectAccessible(page);
    expect(await page.locator('.page-body').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);

    await page.setViewportSize({ width: 1280, height: 800 });
    await page.getByRole('link', { name: 'Older' }).click();
    await untilText(rows.last(), 'ada created the workspace');
    await page.getByRole('link', { name: 'Newest' }).click();
    await page.getByRole('combobox', { name: 'Person' }).selectOption('cy');
    await untilText(rows.last(), "cy joined by ada's invite");
    expect(await rows.count()).toBe(2);
    await expectAccessible(page);
  });
});
