// Measures the web app in Chromium against a real relay: script size, opening a long and a short channel, and scrolling
// back.
import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { paths } from '../src/web/paths.ts';
import { startWorkspace } from '../test/support/workspace.ts';
import { rowWith, sidebarLink } from '../test/web/support/chat.ts';
import { startBrowsers } from './support/browser.ts';
import { fillChannel } from './support/fill.ts';
import { type Benchmark, formatSpread, type Metric, median, quantile } from './support/measure.ts';

const SIZES = { short: 500, long: 50_000 };
const WARM_UP_ROUNDS = 3;
const ROUNDS = 21;
const MAX_KB = 250;
const MAX_RATIO = 1.5;
/** A fast scroll: 3,600 pixels per second. */
const PIXELS_PER_FRAME = 60;
const SCROLLED_POSTS = 500;
/** Two frames at 60 Hz, so at most one is dropped. */
const MAX_FRAME_MS = 34;

/** Measures the size of the scripts as transferred, with an empty cache. */
async function measureScriptSize(page: Page, channel: string): Promise<Metric[]> {
  await (await page.context().newCDPSession(page)).send('Network.clearBrowserCache');
  await page.goto(paths.channel(channel));
  await rowWith(page, '[1]').waitFor();
  await page.locator('.hljs-keyword').first().waitFor();
  const { paintedAt, scripts } = await page.evaluate(() => ({
    paintedAt: performance.getEntriesByName('first-contentful-paint')[0]?.startTime ?? Number.NaN,
    scripts: performance
      .getEntriesByType('resource')
      .filter(({ name }) => name.endsWith('.js'))
      .map((entry) => entry.toJSON() as PerformanceResourceTiming),
  }));
  const kbOf = (some: typeof scripts): number => some.reduce((sum, it) => sum + it.encodedBodySize, 0) / 1000;
  const first = kbOf(scripts.filter(({ startTime }) => startTime < paintedAt));
  assert.ok(first > 0, 'No script came before the first paint.');
  const target = { description: `at most ${MAX_KB}`, met: first <= MAX_KB };
  return [
    { label: 'gzipped script before the first paint', value: `${first.toFixed(0)} kB`, target },
    { label: 'the same, once code is highlighted', value: `${kbOf(scripts).toFixed(0)} kB` },
  ];
}

/** Times from the click in the sidebar to the first frame that shows the newest post. */
async function timeOpening(page: Page, name: string, newest: string): Promise<number> {
  await sidebarLink(page, 'general').click();
  await page.getByText('This is the start of the channel').waitFor();
  return sidebarLink(page, name).evaluate(async (link: HTMLElement, id) => {
    const start = performance.now();
    link.click();
    while (performance.now() - start < 30_000) {
      await new Promise(requestAnimationFrame);
      const row = document.querySelector(`[data-message="${id}"]`);
      const isShown = row?.checkVisibility({ visibilityProperty: true });
      if (isShown && row.getBoundingClientRect().bottom < innerHeight) return performance.now() - start;
    }
    throw new Error('The newest post never showed.');
  }, newest);
}

/** Scrolls up on every frame, and records each frame's duration and which post is in the middle of the screen. */
async function measureScrolling(page: Page): Promise<Metric[]> {
  // The main thread's own processor time, which other work on the machine hardly changes.
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const frames = await page.locator('.posts').evaluate(
    async (list, { step, until }) => {
      const { y, height } = list.getBoundingClientRect();
      const middle = y + height / 2;
      const frames: Array<{ ms: number; post: number | null }> = [];
      const start = await new Promise(requestAnimationFrame);
      for (let last = start; (frames.at(-1)?.post ?? 0) < until && last - start < 120_000; ) {
        list.scrollTop -= step;
        const now = await new Promise(requestAnimationFrame);
        const row = [...list.querySelectorAll('[data-row]')].find((it) => {
          const { top, bottom } = it.getBoundingClientRect();
          return top <= middle && middle <= bottom + 1 && it.checkVisibility({ visibilityProperty: true });
        });
        const number = row?.textContent.match(/\[(\d+)\]/)?.[1];
        frames.push({ ms: now - last, post: number ? Number(number) : null });
        last = now;
      }
      return frames;
    },
    { step: PIXELS_PER_FRAME, until: SCROLLED_POSTS },
  );
  const { metrics } = await devTools.send('Performance.getMetrics');
  const busy = 1000 * (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN);
  const posts = frames.flatMap(({ post }) => post ?? []);
  assert.ok(Math.max(...posts) >= SCROLLED_POSTS, `The list got no further back than post ${Math.max(...posts)}.`);

  const times = frames.map(({ ms }) => ms);
  const p95 = quantile(times, 0.95);
  // A frame moves less than two posts, so any other step is a jump.
  const jumps = posts.filter((post, n) => ![0, 1, 2].includes(post - (posts[n - 1] ?? post))).length;
  const badFrames = jumps + frames.length - posts.length;
  return [
    { label: `a frame, scrolling back ${SCROLLED_POSTS} posts`, value: formatSpread(times, 'ms') },
    {
      label: '95 in 100 frames within',
      value: `${p95.toFixed(1)} ms`,
      target: { description: `at most ${MAX_FRAME_MS}`, met: p95 <= MAX_FRAME_MS },
    },
    { label: 'the longest frame', value: `${Math.max(...times).toFixed(1)} ms` },
    { label: "the page's processor time for a frame", value: `${(busy / frames.length).toFixed(1)} ms` },
    {
      label: 'frames that jumped or were blank',
      value: `${badFrames}`,
      target: { description: 'none', met: badFrames === 0 },
    },
  ];
}

export const measure: Benchmark = async (scope) => {
  const { ada, relay, addPerson } = await startWorkspace({ run: 'relay' }, scope);
  const authors = [ada.client.pubkey, (await addPerson('bo')).client.pubkey];

  async function createFilledChannel(name: keyof typeof SIZES): Promise<{ channel: string; newest: string }> {
    const { id: channel } = await ada.client.createChannel(name, { members: authors });
    await relay.stop();
    await fillChannel(ada, channel, authors, SIZES[name]);
    await relay.start();
    const { posts, head } = await ada.client.call('posts.list', { channel, before: 1 });
    const [oldest] = (await ada.client.call('posts.list', { channel, around: 0, before: 0, after: 1 })).posts;
    assert.ok(oldest?.text.startsWith(`[${SIZES[name]}]`), `#${name} is not full.`);
    await ada.client.call('unread.mark', { channel, upTo: head });
    assert.ok(posts[0], `#${name} has no posts.`);
    return { channel, newest: posts[0].id };
  }
  const [short, long] = [await createFilledChannel('short'), await createFilledChannel('long')];
  const page = await (await startBrowsers(scope)).signIn(ada);
  const scriptSize = await measureScriptSize(page, long.channel);

  // Alternate the channels, so that other load on the machine slows both equally.
  const times = { short: [] as number[], long: [] as number[] };
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const pair = [
      await timeOpening(page, 'short', short.newest),
      await timeOpening(page, 'long', long.newest),
    ] as const;
    if (round < 0) continue;
    times.short.push(pair[0]);
    times.long.push(pair[1]);
  }
  const ratio = median(times.long) / median(times.short);
  return [
    ...scriptSize,
    { label: `opening a channel of ${SIZES.short}`, value: formatSpread(times.short, 'ms') },
    { label: `opening a channel of ${SIZES.long}`, value: formatSpread(times.long, 'ms') },
    {
      label: 'the long one, in times the short one',
      value: ratio.toFixed(2),
      target: { description: `at most ${MAX_RATIO}`, met: ratio <= MAX_RATIO },
    },
    ...(await measureScrolling(page)),
  ];
};
