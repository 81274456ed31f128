import type { Locator, Page, Route } from 'playwright-core';
import { expect, test } from 'vitest';
import { createManualHost } from '../support/manual-host.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { describeInBrowser, messageRow } from '../web/support/browser.ts';
import { reportSteps } from './support.ts';

const TALL_TEXT = 'a line\n\n'.repeat(40);

/** An init script, because the virtual list takes its own copy of `setTimeout` as it loads. */
const PAUSABLE_TIMERS = `{
  const { setTimeout: set, clearTimeout: clear } = window;
  let paused = null;
  window.setTimeout = (run, ms, ...rest) => {
    if (!(paused && ms >= 100 && ms <= 1000)) return set(run, ms, ...rest);
    const id = set(() => {});
    paused.set(id, () => run(...rest));
    return id;
  };
  window.clearTimeout = (id) => paused?.delete(id) || clear(id);
  window.pauseTimers = () => void (paused = new Map());
  window.fireTimers = () => {
    const due = [...paused.values()];
    paused = null;
    for (const run of due) run();
  };
}`;

/** Keeps the page's new timers of 0.1 to 1 s from firing, so that a test can act within such a moment at any speed. */
async function pauseTimers(page: Page) {
  await page.evaluate('pauseTimers()');
  return { fire: () => page.evaluate('fireTimers()') };
}

/** Where an element is once the list has measured its rows and reacted to that. */
async function topOf(element: Locator) {
  for (let frame = 0; frame < 4; frame++) await element.page().evaluate('new Promise(requestAnimationFrame)');
  return (await element.boundingBox())?.y;
}

/** Playwright's own actions scroll and try again when a click would be lost. A person does not. */
async function pointAt(element: Locator) {
  const y = await topOf(element);
  const x = (await element.boundingBox())?.x;
  await element.page().mouse.move(Number(x) + 30, Number(y) + 10);
  return y;
}

async function press({ mouse }: Page) {
  await mouse.down();
  await mouse.up();
}

describeInBrowser('steps in a list that scrolls', ({ signIn }) => {
  const workspace = sharedWorkspace({ run: 'relay', env: { WILCO_LEASE: '120s' } });
  let turns = 0;

  /** Shows a running turn with three steps in a channel of its own. */
  async function showTurn(text: string) {
    const { ada } = workspace;
    const name = `scout-${++turns}`;
    const host = await createManualHost({
      url: workspace.url,
      ada: { key: ada.home.key('identity'), wilco: ada.client },
    });
    const agent = await host.place(name);
    const channel = await ada.client.createChannel(`with-${name}`, { members: [agent.pubkey] });
    const { id } = await ada.client.send(channel.id, `@${name} ${text}`);
    const turn = await host.take();
    await reportSteps(
      host,
      turn,
      ['first', 'second', 'third'].map((title) => ({ title, input: title, output: 'done' })),
    );
    const page = await signIn(ada);
    await page.addInitScript(PAUSABLE_TIMERS);
    await page.goto(`/c/${channel.id}`);
    const row = messageRow(page, id);
    const step = row.getByRole('button', { name: 'second' });
    await step.waitFor();

    async function showDraft(text: string) {
      const { delivery, attempt } = turn;
      const activity = { delivery, attempt, quietMs: 0, tool: null, draft: { text, fromModel: true } };
      // Activity is not stored, so a page that is still connecting misses it.
      await until(
        'the draft is shown',
        () => host.call('activity', { turns: [activity] }).then(() => row.getByRole('blockquote').allTextContents()),
        ([shown]) => shown === text,
      );
    }
    const send = (text: string) => ada.client.send(channel.id, text);
    const list = page.getByRole('region', { name: 'Messages', exact: true });
    const untilAtEnd = () =>
      until(
        'the list is at its end',
        () => list.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight),
        (below) => below <= 1,
      );
    return { host, turn, page, list, row, step, showDraft, send, untilAtEnd };
  }

  test('a step opens in place in a short list whose height is fractional', async () => {
    const { page, row, step, showDraft } = await showTurn('look');
    await showDraft('Let me see.');
    const before = await pointAt(step);
    expect(before).not.toSatisfy(Number.isInteger);
    await press(page);
    await row.getByRole('group', { name: 'Output' }).waitFor();
    expect(await topOf(step)).toBe(before);
  });

  test('a click just after a scroll opens a step, and in place', async () => {
    const { page, list, row, step, send, untilAtEnd } = await showTurn(TALL_TEXT);
    await messageRow(page, (await send('a later row')).id).waitFor();
    await topOf(step);
    await untilAtEnd();
    await pauseTimers(page);
    for (const by of [-40, 10]) {
      await list.evaluate((it, by) => it.scrollBy(0, by), by);
      await topOf(step);
    }
    const before = await pointAt(step);
    await press(page);
    expect(await step.getAttribute('aria-expanded')).toBe('true');
    await row.getByRole('group', { name: 'Output' }).waitFor();
    expect(await topOf(step)).toBe(before);
  });

  test.for([
    ['short', 'look'],
    ['long', TALL_TEXT],
  ])('a %s list stands still while the pointer aims at a step, and then follows again', async ([, text]) => {
    const { page, step, showDraft, send, untilAtEnd } = await showTurn(text);
    await showDraft('A draft\nof three\nlines.');
    const timers = await pauseTimers(page);
    const before = await pointAt(step);
    await showDraft('A shorter one.');
    expect(await topOf(step)).toBe(before);
    await messageRow(page, (await send('one\n\ntwo\n\nthree')).id).waitFor();
    expect(await topOf(step)).toBe(before);
    await timers.fire();
    await untilAtEnd();
    expect(await topOf(step)).toBeLessThan(Number(before));
  });

  test('steps that load slowly open in place, and the list follows again once they are closed', async () => {
    const { host, turn, page, row, step, send, untilAtEnd } = await showTurn(TALL_TEXT);
    await host.answer(turn, 'Done.');
    await page.reload();
    const summary = row.getByRole('button', { name: '3 steps' });
    await row.getByText('Done.').waitFor();
    await summary.waitFor();
    await topOf(summary);
    await untilAtEnd();

    const requests: Route[] = [];
    await page.route('**/steps.get', (route) => requests.push(route));
    const timers = await pauseTimers(page);
    const before = await pointAt(summary);
    await press(page);
    await row.getByText('Loading…').waitFor();
    await topOf(summary);
    await timers.fire();
    await (await until('the steps are requested', () => requests[0])).continue();
    await step.waitFor();
    expect(await topOf(summary)).toBe(before);

    await press(page);
    await step.waitFor({ state: 'detached' });
    await topOf(summary);
    await messageRow(page, (await send(TALL_TEXT)).id).waitFor();
    await topOf(summary);
    await untilAtEnd();
  });
});
