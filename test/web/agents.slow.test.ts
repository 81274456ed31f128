import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rotateKey } from '../../src/client/keys.ts';
import { listAgents } from '../../src/home/agents.ts';
import { Key } from '../../src/protocol/keys.ts';
import { Script } from '../agents/scripted.ts';
import { scriptedPath } from '../host/add-helpers.ts';
import { LONG_LEASE, sharedWorkspace, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { makeRepository } from '../tasks/support.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';

describeInBrowser('the first run', ({ signIn }) => {
  test('leads from a host that is not up yet to a first answer', async () => {
    const { ada, host } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
    new Script(join(ada.dir, 'app'), [[{ say: 'A README and two tests.' }]]);
    const page = await signIn(ada);
    await page.getByRole('heading', { name: 'You have no host yet' }).waitFor();

    await host.start({ PATH: scriptedPath(ada, 'goose') });
    await page.getByRole('radio', { name: 'Goose found', checked: true }).waitFor();
    await page.getByLabel('Directory').fill('~/nowhere');
    await page.getByRole('button', { name: 'Add agent' }).click();
    await untilText(page.getByRole('alert'), 'There is no directory');
    await expectAccessible(page);
    await page.getByLabel('Directory').fill('~');
    await page.keyboard.press('Enter');
    await untilText(page.getByRole('alert'), /contains your whole home.*Choose a project's directory/);

    const worktree = (checked: boolean) => page.getByRole('checkbox', { name: 'git worktree', checked }).waitFor();
    await worktree(false);
    await page.getByLabel('Directory').fill(makeRepository(ada, 'lib').dir);
    await worktree(true);

    await page.getByLabel('Directory').fill('~/app');
    await page.keyboard.press('Enter');
    await page.getByLabel('Message #general').waitFor();
    await page.keyboard.press('Enter');
    await untilText(page.getByRole('main'), /goose answered in[\s\S]*A README and two tests\./);
    await page.getByRole('link', { name: 'Open #general' }).waitFor();
    await expectAccessible(page);
  });
});

describeInBrowser('the page of agents', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay' });

  test('adds, changes, controls and removes an agent, and shows others only what they may see', async () => {
    const { ada, host } = workspace;
    const bo = await workspace.addPerson('bo');
    const cy = await workspace.addPerson('cy');
    await workspace.addOutsideAgent('bot');
    const profile = join(ada.dir, '.hermes/profiles/work');
    mkdirSync(profile, { recursive: true });
    new Script(join(ada.dir, 'app'), [[{ complain: 'warming up' }, { say: 'Hello.' }]]);
    await host.start({ PATH: scriptedPath(ada, 'goose', 'hermes') });
    const page = await signIn(ada, '/agents');
    const row = page.locator('[data-agent="scout"]');
    await untilText(page.locator('[data-agent="bot"]'), /outside[\s\S]*offline/);

    const chat = await ada.wilco('join', '--room', 'api', '--key', 'by-hand');
    await untilText(page.locator(`[data-agent="${chat.name}"]`), /chat[\s\S]*a terminal on/);
    expect(await page.getByRole('button', { name: /^(Start|Stop) / }).count()).toBe(0);
    await page.getByRole('link', { name: chat.name, exact: true }).click();
    await untilText(page.getByRole('main'), /Rooms\s+.*shared:api\s+Autonomy\s+0: /);
    await page.getByRole('link', { name: 'All agents' }).click();

    await page.getByRole('button', { name: 'Add an agent' }).click();
    await page.getByLabel('Name', { exact: true }).fill('scout');
    expect(await page.getByLabel('Profile').count()).toBe(0);
    await page.getByRole('radio', { name: 'Hermes' }).check();
    await page.getByLabel('Profile').selectOption('work');
    await page.getByLabel('Directory').fill('app');
    await page.getByRole('button', { name: 'Add agent' }).click();
    await untilText(row, 'asleep');

    const choose = async (item: string) => {
      await page.getByRole('button', { name: 'More for scout' }).click();
      await page.getByRole('menuitem', { name: item }).click();
    };
    await choose('Edit');
    await expect.poll(() => page.getByLabel('Profile').inputValue()).toBe(profile);
    await page.getByLabel('Who may ask').selectOption('some');
    await page.getByRole('checkbox', { name: 'bo' }).check();
    await page.getByRole('checkbox', { name: 'cy' }).check();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByText('Updated scout.').waitFor();
    // The host lists cy by a key that cy then replaces.
    await rotateKey(workspace.url, cy.home.key('identity'), Key.generate());
    await page.reload();
    await choose('Edit');
    await page.getByRole('checkbox', { name: 'cy', checked: true }).click();
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByText('Updated scout.').waitFor();
    expect(listAgents(ada.home)).toMatchObject([{ preset: 'hermes', profile, respondTo: [bo.client.pubkey] }]);
    await untilDelivery(bo.client, (await bo.client.send('general', '@scout hi')).id, { state: 'answered' });
    await untilText(row, /idle[\s\S]*1 turn/);

    await choose('Ping');
    await page.getByText('and scout all respond').waitFor();
    await page.getByRole('button', { name: 'Stop scout' }).click();
    await untilText(row, 'stopped');
    await expectAccessible(page);

    await page.goto('/agents/scout');
    await untilText(page.getByRole('main'), '1 answer, in');
    await page.getByRole('img', { name: /^working .*, idle .*, down / }).waitFor();
    await page.getByRole('button', { name: 'Show logs' }).click();
    await untilText(page.getByRole('region', { name: 'Logs' }), 'warming up');
    await expectAccessible(page);

    const boPage = await signIn(bo, '/agents/scout');
    await untilText(boPage.getByRole('main'), /stopped[\s\S]*1 answer/);
    expect(await boPage.getByRole('button', { name: /Start scout|Show logs/ }).count()).toBe(0);

    await choose('Remove');
    await page.getByRole('button', { name: 'Remove' }).click();
    await boPage.getByRole('heading', { name: 'There is no agent called scout' }).waitFor();

    await page.goto('/settings');
    const unpair = page.getByRole('region', { name: 'Hosts' }).getByRole('button', { name: /^Unpair / });
    await unpair.click();
    await page.getByRole('dialog').getByRole('button', { name: 'Unpair' }).click();
    await unpair.waitFor({ state: 'detached' });
    expect(await ada.client.call('hosts.list', {})).toEqual([]);
  });
});
