import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { place } from '../agents/scripted.ts';
import { Machine } from '../support/machine.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, untilText } from '../web/support/browser.ts';
import { button, rowWith, sidebarLink } from '../web/support/chat.ts';

describeInBrowser('a token', ({ signIn }) => {
  test('is made in Settings or the CLI, asks from a machine with no home, and is revoked', async () => {
    const { ada, url } = await startWorkspace({ env: LONG_LEASE });
    const command = 'echo 42 > out.txt; wilco reply "$WILCO_DELIVERY" --file out.txt "$WILCO_FROM asked: $(head -n 1)"';
    await place(ada, { name: 'scout', runtime: { type: 'exec', command } });
    const page = await signIn(ada, '/settings');
    const [section, dialog] = [page.getByRole('region', { name: 'Tokens' }), page.getByRole('dialog')];
    await button(section, 'Create a token').click();
    await dialog.getByLabel('Name').fill('ci');
    await expectAccessible(page);
    await button(dialog, 'Create').click();
    const secret = await dialog.getByLabel('WILCO_TOKEN').inputValue();
    await button(dialog, 'Done').click();
    await untilText(section, /ci expires in 90 days\s+Asks scout · Never used/);

    const runner = new Machine({ WILCO_RELAY_URL: url, WILCO_TOKEN: secret });
    writeFileSync(join(runner.dir, 'test.log'), 'One test failed.');
    const { id, answer } = await runner.wilco('ask', 'scout', '--file', 'test.log', 'Why?');
    expect(answer.text).toBe('token:ada/ci asked: Why?');
    const [why, who, empty, nightly] = await Promise.all([
      runner.run(['why', id]),
      runner.run(['who']),
      new Machine({ WILCO_HOME: ada.home.dir, WILCO_TOKEN: '' }).run(['ask', 'scout', 'as ada?']),
      ada.run(['tokens', 'create', 'nightly', '--ask', 'scout', '--expires', '7d']),
      runner.wilco('download', answer.id),
    ]);
    expect(why.stdout).toContain('token:ada/ci: Why?');
    expect(who).toMatchObject({ code: 3, stderr: expect.stringContaining('unset WILCO_TOKEN') });
    expect(empty).toMatchObject({ code: 3, stderr: expect.stringContaining('WILCO_TOKEN is empty') });
    expect(nightly.stdout).toMatch(/^wilco_\w{40}\n$/);
    expect(readFileSync(join(runner.dir, 'out.txt'), 'utf8')).toBe('42\n');
    expect(existsSync(runner.home.dir)).toBe(false);

    await untilText(section, /Last used.*nightly expires in 7 days/s);
    await button(section, 'Revoke ci').click();
    await button(dialog, 'Revoke').click();
    await button(section, 'Revoke ci').waitFor({ state: 'detached' });
    expect(await runner.run(['sent'])).toMatchObject({ code: 3, stderr: expect.stringContaining('ci was revoked') });
    await sidebarLink(page, 'token:ada/ci, scout').click();
    await untilText(rowWith(page, 'Why?'), 'token:ada/ci');
  });
});
