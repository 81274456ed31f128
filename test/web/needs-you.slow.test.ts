import { expect, test } from 'vitest';
import { explain } from '../../src/protocol/explain.ts';
import { addScripted } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, untilText } from './support/browser.ts';
import { button } from './support/chat.ts';

describeInBrowser('Needs you', ({ signIn }) => {
  // If the host tested the login again by itself, it could release the work before "Try now" is pressed.
  const workspace = sharedWorkspace({ env: { WILCO_ESCALATE: '1s', WILCO_RECHECK: '1h' } });
  const cardOf = (page, name) => page.getByRole('article', { name });
  const untilEmpty = (page) => page.getByRole('heading', { name: 'Nothing needs you' }).waitFor();

  test('a command is denied, then always approved; a question and a declined ask are dismissed', async () => {
    const { client } = workspace.ada;
    await addScripted(workspace.ada, 'tidy', [[{ ask: { command: 'rm -r build' } }]]);
    const page = await signIn(workspace.ada, '/needs-you');
    async function answerAfter(decision?: string) {
      const { id } = await client.send('general', '@tidy clean up');
      if (decision) await button(cardOf(page, 'tidy asks for your approval'), decision).press('Enter');
      const { answer } = await untilDelivery(client, id, { state: 'answered' });
      await untilEmpty(page);
      return (await client.call('messages.get', { id: answer })).text;
    }
    expect(await answerAfter('Deny')).toBe('id-reject_once');
    await expect.poll(() => page.locator('.needs:focus').count()).toBe(1);
    expect(await answerAfter('Always approve')).toBe('id-allow_once');
    expect(await answerAfter()).toBe('id-allow_once');

    const bo = (await workspace.addPerson('bo')).client;
    const { id } = await bo.send('general', '@ada lunch?', { question: true });
    await bo.send('general', '@tidy me too');
    const declined = cardOf(page, 'tidy declined an ask from bo');
    await declined.waitFor();
    await button(cardOf(page, 'bo has a question for you'), 'Dismiss').press('Enter');
    await untilDelivery(bo, id, { state: 'acked' });
    await until('the next card has the focus', () => declined.evaluate((it) => it.matches(':focus')));
    await button(declined, 'Dismiss').click();
    await untilEmpty(page);

    // Its owner cannot read this one, and so could not let it run.
    const [unseen] = (await bo.send('@tidy', 'just between us')).deliveries;
    expect(explain(unseen, { now: 0, format: String }).fix).toContain('Ask in a channel that ada can read');
    expect((await client.call('needs', {})).declined).toEqual([]);
  });

  test('an agent that needs a login, and work that is stuck, are fixed from their cards', async () => {
    const { client } = workspace.ada;
    const fizz = await addScripted(workspace.ada, 'fizz', [[{ say: 'Back.' }]]);
    const page = await signIn(workspace.ada, '/needs-you');
    await client.createChannel('ops');
    const outside = await client.send('ops', '@fizz join us');
    const stuck = cardOf(page, 'fizz has 1 message stuck');
    await untilText(stuck, /ada in #ops\s+@fizz join us\s+fizz held/);
    await expectAccessible(page);

    fizz.outage({ code: -32000, message: 'Authentication required' });
    await button(stuck, 'Add to channel').click();
    await button(stuck, 'Try now').waitFor();
    await button(stuck, 'Cancel').click();
    await untilText(cardOf(page, 'fizz needs a new login'), 'Authentication required');
    await button(page, 'Restart fizz').waitFor();
    await expectAccessible(page);

    await client.call('retry', { id: outside.id });
    await button(stuck, 'Try now').waitFor();
    fizz.repair();
    await button(stuck, 'Try now').click();
    await untilDelivery(client, outside.id, { state: 'answered' });
    await untilEmpty(page);
  });
});
