import { expect, test } from 'vitest';
import * as templates from '../../src/protocol/templates.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, messageRow, untilText } from './support/browser.ts';
import { button, composer, rowWith, say, sidebarLink, threadPane } from './support/chat.ts';

describeInBrowser('chat', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay' });

  /** A channel of ada's and of another person's. */
  async function channelWith(name: string) {
    const { client: ada } = workspace.ada;
    const machine = await workspace.addPerson(name);
    const { id } = await ada.createChannel(`with-${name}`, { members: [machine.client.pubkey] });
    const texts = async () => (await ada.call('messages.list', { channel: id })).messages.map(({ text }) => text);
    return { id, path: `/c/${id}`, ada, machine, other: machine.client, texts };
  }
  const visibleTexts = (page) => page.locator('[data-message] .markdown').allInnerTexts();
  const untilFocused = (locator) =>
    until(`${locator} has the focus`, () => locator.evaluate((it) => it.matches(':focus')));

  test('after a relay restart nothing is missed, and what was written meanwhile is sent once', async () => {
    const { id, path, other, texts } = await channelWith('bo');
    const [toEdit, toDelete] = [await other.send(id, 'kept'), await other.send(id, 'doomed')];
    const page = await signIn(workspace.ada, path);
    await rowWith(page, 'doomed').waitFor();

    // The page stays cut off until the others have written.
    await page.route('**/api/**', (route) => route.abort());
    await workspace.relay.kill();
    await page.getByText('The connection is lost').waitFor();
    await say(page, 'written offline');
    await untilText(page.getByRole('alert'), 'Not sent. It will be sent when the connection is back.');
    await workspace.relay.start();
    await other.send(id, 'missed');
    await other.edit(toEdit.id, 'kept and edited');
    await other.delete(toDelete.id);
    await page.unroute('**/api/**');

    await rowWith(page, 'written offline').waitFor();
    expect(await texts()).toEqual(['kept and edited', 'missed', 'written offline']);
    await expect.poll(() => visibleTexts(page)).toEqual(await texts());
    await expect.poll(() => page.locator('.banner, .pending').count()).toBe(0);

    // Requests fail, but the socket stays open.
    await page.route('**/publish', (route) => route.abort());
    await say(page, 'unlucky');
    await page.getByText('Not sent.').waitFor();
    await composer(page).fill('no overtaking');
    await page.unroute('**/publish');
    await composer(page).press('Enter');
    for (const text of ['unlucky', 'no overtaking']) await rowWith(page, text).waitFor();
    expect((await texts()).slice(-2)).toEqual(['unlucky', 'no overtaking']);
  });

  test('a thread survives the deletion of its first message', async () => {
    const { id, path, other } = await channelWith('roots');
    const root = await other.send(id, 'never mind');
    await other.send(id, 'worth keeping', { replyTo: root.id });
    const page = await signIn(workspace.ada, path);
    await rowWith(page, 'never mind').waitFor();
    await other.delete(root.id);
    await rowWith(page, 'This message was deleted.').getByRole('link', { name: '1 reply' }).click();
    await rowWith(threadPane(page), 'worth keeping').waitFor();
    await say(threadPane(page), 'agreed');
    await page.getByRole('link', { name: '2 replies' }).waitFor();
  });

  test('a refused message stays with its reason, through a reload, until Retry', async () => {
    const { id, path, ada, machine, other, texts } = await channelWith('cy');
    await ada.publish(templates.addToChannel(id, other.pubkey, 'guest'));
    const page = await signIn(machine, path);
    page.on('dialog', (leaving) => leaving.accept());
    await say(page, 'let me speak');
    await untilText(page.locator('.pending'), /let me speak\s+Not sent\. Only members can post in this channel/);
    await composer(page).fill('a draft');
    await page.reload();
    await button(page, 'Retry').waitFor();
    await expect.poll(() => composer(page).inputValue()).toBe('a draft');
    await expectAccessible(page);

    await sidebarLink(page, 'general').click();
    await page.getByRole('link', { name: 'See why' }).click();
    await ada.publish(templates.addToChannel(id, other.pubkey, 'member'));
    await button(page, 'Retry').click();
    await rowWith(page, 'let me speak').waitFor();
    expect(await texts()).toEqual(['let me speak']);
  });

  test('a draft is the same in two tabs, an unlisted channel is followed, and losing access keeps the unsent text', async () => {
    const { id, path, ada, machine, other } = await channelWith('gus');
    await other.publish(templates.leaveChannel(id));
    await ada.publish(templates.editChannel(id, { unlisted: 'true' }));
    const page = await signIn(machine, path);
    await page.getByText('This is the start of the channel').waitFor();
    await ada.send(id, 'news');
    await rowWith(page, 'news').waitFor();

    const second = await page.context().newPage();
    await second.goto(path);
    await composer(second).fill('last words');
    await until('the first tab has it', async () => (await composer(page).inputValue()) === 'last words');
    const held = [];
    await page.route('**/api/v1/publish', (route) => void held.push(route), { times: 1 });
    await composer(page).press('Enter');
    await until('the draft is gone from the second tab', async () => (await composer(second).inputValue()) === '');
    const request = await until('the message is on its way', () => held[0]);
    await ada.publish(templates.editChannel(id, { visibility: 'private' }));
    await second.getByText('You cannot see this channel').waitFor();
    await request.continue();

    await page.getByText('Not sent.').waitFor();
    page.on('dialog', (leaving) => leaving.accept());
    await page.reload();
    await untilText(page.getByRole('main'), /You cannot see this channel[\s\S]*last words\s+Not sent\./);
  });

  test('hostile text stays text, and fetches nothing', async () => {
    const { id, path, ada, other } = await channelWith('di');
    const html = '<img src=/trap onerror=alert(1)><script>alert(1)</script>';
    await ada.publish(templates.editChannel(id, { topic: html }));
    const { id: message } = await other.send(
      id,
      [
        html,
        '[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) [c](data:text/html,x) <vbscript:x> [d](/sign-in/x)',
        `![pixel](${workspace.url}/trap.png) [fine](${workspace.url}/health "t\\" onclick=\\"x")`,
        `\`\`\`html\n${html}\n\`\`\``,
        '```constructor\nx\n```',
      ].join('\n\n'),
    );
    await other.publish(templates.reaction(message, '<b>x</b>'));
    for (const deep of [`${'*'.repeat(3900)}x${'*'.repeat(3900)}`, '> '.repeat(3000), '['.repeat(200_000)])
      await other.send(id, deep);

    const page = await signIn(workspace.ada);
    const fetched = [];
    page.on('request', (request) => fetched.push(request.url()));
    await page.goto(`/m/${message}`);
    const row = messageRow(page, message);
    await row.locator('.hljs-tag').first().waitFor();
    expect(await row.innerText()).toContain(`${html}\n\n[a](javascript:alert(1))`);
    expect(await row.locator('img, script, [onclick], .reaction b').count()).toBe(0);
    const links = await row.locator('.markdown a').evaluateAll((all) => all.map(({ href }) => href));
    expect(links).toEqual([`${workspace.url}/trap.png`, `${workspace.url}/health`]);
    await untilText(page.locator('.page-header'), html);
    await button(page, /^Show more/).waitFor({ state: 'attached' });
    expect(fetched.filter((url) => url.includes('trap'))).toEqual([]);
    expect(path).toBe(new URL(page.url()).pathname);
  });

  test('the keyboard alone navigates, writes, edits, reacts, replies, deletes and searches', async () => {
    const { id, other, texts } = await channelWith('ed');
    const page = await signIn(workspace.ada);
    const { keyboard } = page;
    const enter = async (text) => {
      await keyboard.type(text);
      await keyboard.press('Enter');
    };
    await keyboard.press('Control+k');
    await expectAccessible(page);
    await enter('with-ed');
    await untilFocused(composer(page));
    await enter('tpyo');
    await rowWith(page, 'tpyo').waitFor();
    await keyboard.press('ArrowUp');
    await untilFocused(page.getByLabel('Edit the message'));
    await keyboard.press('Control+a');
    await enter('zebra');
    await untilText(rowWith(page, 'zebra'), 'edited');
    await untilFocused(composer(page));

    const row = rowWith(page, 'zebra');
    await keyboard.press('Escape');
    await keyboard.press('k');
    await untilFocused(row);
    await keyboard.press('+');
    await untilFocused(page.getByLabel('Search emoji'));
    await enter('rocket');
    await row.getByRole('button', { name: '🚀 1', pressed: true }).waitFor();
    await keyboard.press('r');
    await untilFocused(composer(threadPane(page)));
    await enter('a reply');
    await untilText(row, '1 reply');
    await keyboard.press('Escape');
    await untilFocused(row);

    await keyboard.press('?');
    await page.getByRole('dialog', { name: 'Keyboard shortcuts' }).waitFor();
    await keyboard.press('Escape');
    await untilFocused(row);
    await keyboard.press('Delete');
    await untilFocused(button(page, 'Delete'));
    await keyboard.press('Enter');
    await row.waitFor({ state: 'detached' });
    await expect.poll(texts).toEqual(['a reply']);

    const { id: found } = await other.send(id, 'the giraffe is here');
    await keyboard.press('/');
    await untilFocused(page.getByLabel('Search messages'));
    await keyboard.type('giraffe');
    await page.locator('mark').waitFor();
    await expectAccessible(page);
    await page.getByRole('link', { name: 'giraffe' }).press('Enter');
    await page.locator(`.linked[data-message="${found}"]`).waitFor();
  });

  test('a long channel opens at its first unread message, pages both ways, and does not jump while you read', async () => {
    const { id, ada, other } = await channelWith('flo');
    await Promise.all(Array.from({ length: 180 }, () => other.publish(templates.message('a line', [['h', id]]))));
    const { posts } = await ada.call('posts.list', { channel: id, before: 180 });
    const upTo = posts[89].seq;
    await ada.call('unread.mark', { channel: id, upTo });
    const page = await signIn(workspace.ada);
    await untilText(sidebarLink(page, 'with-flo'), 'unread');
    await sidebarLink(page, 'with-flo').click();

    const list = page.getByRole('region', { name: 'Messages', exact: true });
    const topOf = ({ id }) => messageRow(page, id).evaluateAll(([row]) => row?.getBoundingClientRect().y);
    const isOnScreen = (y) => y > 50 && y < 720;
    await page.locator(`.divider.new + [data-message="${posts[90].id}"]`).waitFor();
    await until(
      'it is near the top',
      () => topOf(posts[90]),
      (y) => isOnScreen(y) && y < 250,
    );
    const readUpTo = async () => (await ada.call('unread.list', {})).find(({ channel }) => channel === id);
    await until('what is on the screen is read, and no more', readUpTo, ({ readUpTo: seq }) => seq > upTo);
    expect((await readUpTo()).unread).toBeGreaterThan(50);

    async function scrollTo(n, by) {
      await list.hover();
      await until(`line ${n} is on the screen`, () => page.mouse.wheel(0, by).then(() => topOf(posts[n])), isOnScreen);
    }
    await scrollTo(179, 2000);
    const followed = await other.send(id, 'at the end');
    await until('the list follows', () => topOf(followed), isOnScreen);
    await scrollTo(0, -2000);
    expect(await page.locator('[data-message]').count()).toBeLessThan(100);

    await page.getByText('This is the start of the channel').waitFor();
    await other.send(id, 'later');
    await button(page, 'New messages').waitFor();
    expect(await topOf(posts[0])).toSatisfy(isOnScreen);
    await button(page, 'New messages').click();
    await until('all is read', readUpTo, ({ unread }) => unread === 0);
  });
});
