import { expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { addScripted } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, messageRow, PHONE, untilText } from './support/browser.ts';

describeInBrowser('deliveries', ({ signIn }) => {
  const workspace = sharedWorkspace({ env: { WILCO_BUDGET: '1' } });
  const general = async () => `/c/${(await workspace.ada.client.channel('general')).id}`;
  const lineOf = (page, id, to) => messageRow(page, id).locator(`[data-delivery="${to}"]`);
  const press = (within, name) => within.getByRole('button', { name, exact: true }).click();

  test('a held message is answered after Start, and its notice collapses', async () => {
    const { ada } = workspace;
    const { pubkey } = await addScripted(ada, 'fizz', [[{ say: 'Awake now.' }]]);
    await sendCommand(ada.client, pubkey, 'stop');
    const { id } = await ada.client.send('general', '@fizz are you there?');
    const notice = (await threadOf(ada.client, id)).find((it) => it.notice === 'stopped');
    const page = await signIn(ada, `${await general()}/${id}`);
    const line = lineOf(page, id, 'fizz');
    await untilText(line, 'fizz held: fizz was stopped by its owner');
    await untilText(messageRow(page, notice.id), /was stopped by its owner\.\s+How to fix it$/);
    await page.getByText('How to fix it').click();
    await untilText(messageRow(page, notice.id), 'wilco agents start fizz');
    await expectAccessible(page);

    await press(line, 'Start');
    await untilText(line, 'fizz answered in');
    await untilText(messageRow(page, notice.id), 'No longer applies: The message for @fizz is held');
    expect(await messageRow(page, notice.id).innerText()).not.toContain('wilco agents start fizz');

    await line.getByRole('button').click();
    await untilText(page.getByRole('list', { name: 'Timeline' }), /fizz was stopped[\s\S]*began work[\s\S]*answered/);
    await press(page, 'Show transcript');
    await untilText(page.getByRole('region', { name: 'Transcript' }), 'Awake now.');
    await expectAccessible(page);
  });

  test('a running turn shows its text so far and its tool to its owner, who cancels and retries it', async () => {
    const { ada } = workspace;
    const working = [{ startTool: 'grep secrets' }, { say: 'So far <b>so</b> good' }, { wait: 'never' }];
    await addScripted(ada, 'slow', [working, [{ say: 'Done.' }]]);
    const { id } = await ada.client.send('general', '@slow take your time');
    const page = await signIn(ada, await general());
    const line = lineOf(page, id, 'slow');
    const lineForCy = lineOf(await signIn(await workspace.addPerson('cy'), await general()), id, 'slow');
    await untilText(line, /running grep secrets; last progress[\s\S]*So far <b>so<\/b> good/);
    await untilText(lineForCy, "You do not have access to slow's commands");
    expect(await lineForCy.innerText()).not.toMatch(/So far|grep|Cancel/);
    await expectAccessible(page);

    await press(line, 'Cancel');
    await untilText(lineForCy, /^slow cancelled: ada cancelled it\n1 step$/);
    expect((await threadOf(ada.client, id)).map(({ notice }) => notice)).toContain('cancelled');
    await press(line, 'Retry');
    await untilText(line, 'slow answered in');
  });

  test('an approval shows its exact command at phone width, counts in the title, and notifies', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'tidy', [[{ ask: { command: `rm -r build\u202e ${'x'.repeat(200)}` } }]]);
    const page = await signIn(ada, '/needs-you', PHONE);
    await page.getByRole('heading', { name: 'Nothing needs you' }).waitFor();
    // A headless browser has no desktop to notify, and always has the focus.
    await page.evaluate(`window.notified = []; document.hasFocus = () => false;
      window.Notification = class { static permission = 'granted'; static requestPermission = async () => 'granted';
        constructor(title) { notified.push(title); } }`);
    await press(page, 'Notify me');
    await page.getByRole('button', { name: 'Stop notifying' }).waitFor();

    const { id } = await ada.client.send('general', '@tidy clean up');
    const card = page.getByRole('article', { name: 'tidy asks for your approval' });
    await untilText(card, /@tidy clean up[\s\S]*rm -r build\\u\{202e\} x{200}/);
    await until(
      'the title counts it',
      () => page.title(),
      (title) => title.startsWith('(1) '),
    );
    await expect.poll(() => page.evaluate('notified.slice(1)')).toEqual(['tidy asks for your approval']);
    expect(
      await card.evaluate((it) => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= 390),
    ).toBe(true);
    await expectAccessible(page);

    await press(card, 'Approve');
    const { answer } = await untilDelivery(ada.client, id, { state: 'answered' });
    expect((await ada.client.call('messages.get', { id: answer })).text).toBe('id-allow_once');
    await until(
      'the title is plain',
      () => page.title(),
      (title) => /^(• )?Needs you/.test(title),
    );
  });

  test('a declined ask is run once, or its sender is always allowed', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'picky', [[{ say: 'Very well.' }]]);
    const bo = (await workspace.addPerson('bo')).client;
    const page = await signIn(ada, '/needs-you');
    for (const [text, button] of [
      ['first', 'Run once'],
      ['second', 'Always allow'],
    ]) {
      const { id, deliveries } = await bo.send('general', `@picky ${text}`);
      expect(deliveries).toMatchObject([{ state: 'declined' }]);
      const card = page.getByRole('article', { name: 'picky declined an ask from bo' }).filter({ hasText: text });
      await card.waitFor();
      await expectAccessible(page);
      await press(card, button);
      await untilDelivery(bo, id, { state: 'answered' });
    }
    await untilDelivery(bo, (await bo.send('general', '@picky third')).id, { state: 'answered' });
  });

  test('a chain that is out of budget is shown as a tree, and resumed', async () => {
    const { ada } = workspace;
    await addScripted(ada, 'lead', [[{ say: '@builder build it' }], [{ say: 'Shipped.' }]]);
    await addScripted(ada, 'builder', [[{ say: '@tester test it' }], [{ say: 'Built.' }]]);
    await addScripted(ada, 'tester', [[{ say: 'Green.' }]]);
    const { id } = await ada.client.send('general', '@lead ship it');
    const page = await signIn(ada, '/needs-you');
    const card = page.getByRole('article', { name: "builder's chain is out of budget" });
    await card.getByRole('button', { name: 'tester held' }).click();
    const chain = page.getByRole('region', { name: 'Chain' });
    await untilText(chain.locator('li li li'), 'builder: @tester test it');
    await chain.getByRole('button', { name: 'lead held' }).click();
    await untilText(page.getByRole('list', { name: 'Timeline' }), 'lead asked others');
    await expectAccessible(page);

    await page.keyboard.press('Escape');
    await press(card, 'Resume');
    await untilDelivery(ada.client, id, { state: 'answered' });
    await page.getByRole('heading', { name: 'Nothing needs you' }).waitFor();
  });

  test("an agent's question is answered from Needs you", async () => {
    const { client } = await workspace.addOutsideAgent('curious');
    const { id } = await client.send('general', '@ada which branch?', { question: true });
    const page = await signIn(workspace.ada, '/needs-you');
    await page.getByLabel('Reply to curious').fill('main');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    const { answer } = await untilDelivery(client, id, { state: 'answered' });
    expect(await client.call('messages.get', { id: answer })).toMatchObject({ text: 'main', thread: id });
  });
});
