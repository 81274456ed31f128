import { expect, test } from 'vitest';
import { addPuppet } from '../agents/puppet.ts';
import { beginTurn, startServer } from '../sandbox/support.ts';
import { LONG_LEASE, startWorkspace, threadOf } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';
import { button } from './support/chat.ts';

const HOST = 'registry.wilco.test';

describeInBrowser('a connection to a new host', ({ signIn }) => {
  test("is approved on its card, and its rule is listed and removed on the agent's page", async () => {
    const { ada } = await startWorkspace({ env: LONG_LEASE });
    // It answers for every host itself, so nothing leaves this machine.
    const { url: proxy } = await startServer();
    const scout = await addPuppet(ada, 'scout', { sandbox: true, env: { HTTPS_PROXY: proxy, HTTP_PROXY: proxy } });
    const page = await signIn(ada, '/needs-you');
    const { id, online } = await beginTurn(ada, 'scout', scout);
    const fetched = online(`curl -sS http://${HOST}/left-pad`);

    const card = page.getByRole('article', { name: `scout wants to connect to ${HOST}` });
    await untilText(card, /until this turn ends[\s\S]*“Always approve” allows any connection to registry\.wilco\.test/);
    await expectAccessible(page);
    const [listed, why] = await Promise.all([ada.run(['approvals']), ada.run(['why', id])]);
    expect(listed.stdout).toContain(`Wants to connect to ${HOST}`);
    expect(why.stdout).toContain(`scout wants to connect to ${HOST}, and is waiting for your approval`);
    expect((await threadOf(ada.client, id)).at(-1).text).toContain('scout wants to connect to a new host');

    await button(card, 'Always approve').press('Enter');
    expect(await fetched).toMatchObject({ stdout: 'reached' });
    const added = await ada.run(['rules', 'add', '*.wilco.test', '--agent', 'scout']);
    expect(added.stdout).toContain('scout may make any connection to *.wilco.test');

    await page.goto('/agents/scout');
    await untilText(page.locator('.properties'), /Sandbox\s+yes/);
    await button(page, `Remove ${HOST}`).waitFor();
    await button(page, `Remove ${HOST}`).click();
    await button(page, `Remove ${HOST}`).waitFor({ state: 'detached' });
    expect(await ada.wilco('rules', 'list', '--agent', 'scout')).toMatchObject([
      { kind: 'network', pattern: '*.wilco.test' },
    ]);
  });
});
