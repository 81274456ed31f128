// Measures the review page in Chromium, on very large diffs that a real agent makes: opening, scrolling and filtering.
import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { MINUTE } from '../src/protocol/time.ts';
import { paths } from '../src/web/paths.ts';
import { until } from '../test/support/until.ts';
import { LONG_LEASE, startWorkspace } from '../test/support/workspace.ts';
import { addBuilder, makeRepository } from '../test/tasks/support.ts';
import { changes } from '../test/tasks/web-support.ts';
import { startBrowsers } from './support/browser.ts';
import { type Benchmark, formatSpread, type Metric } from './support/measure.ts';

/** A fast scroll: 3,600 pixels per second. */
const PIXELS_PER_FRAME = 60;
const FRAMES = 200;
const JUMPS = 10;
/** Browsers count a page as responsive if it reacts within this time. */
const MAX_TASK_MS = 200;

/** A shell line that writes files of TypeScript, with 50 bytes in each line. */
const writeFiles = (files: number, lines: number): string =>
  `awk 'BEGIN { for (f = 1; f <= ${files}; f++) { name = sprintf("f%04d.ts", f); for (n = 1; n <= ${lines}; n++) ` +
  `printf "export const a%06d = compute(%06d, \\"%06d\\");\\n", n, f, n > name; close(name) } }'`;

const DIFFS = {
  '5,000 files': writeFiles(5000, 20),
  '50 MB': writeFiles(500, 2000),
  '80,000 lines': writeFiles(1, 80_000),
  'a line of 1 MB': `${writeFiles(1, 20_000)}; tr -d '\\n' < f0001.ts > f0001.js; rm f0001.ts`,
};

interface TraceEvent {
  name: string;
  /** The thread's own processor time, in microseconds. */
  tdur?: number;
  pid: number;
  tid: number;
  args?: { name?: string };
}

/** The most processor time that one task of the page took. Other work on the machine hardly changes that. */
async function measureLongestTask(page: Page, work: () => Promise<void>): Promise<number> {
  const browser = page.context().browser();
  assert.ok(browser);
  await browser.startTracing(page, { categories: ['toplevel', '__metadata'] });
  await work();
  const events: TraceEvent[] = JSON.parse((await browser.stopTracing()).toString()).traceEvents;
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid}:${tid}`;
  const main = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf));
  const longest = events.reduce((most, it) => (main.has(threadOf(it)) ? Math.max(most, it.tdur ?? 0) : most), 0);
  assert.ok(longest > 0, 'The trace has no task of the page.');
  return longest / 1000;
}

const scroll = (page: Page): Promise<number[]> =>
  changes(page).evaluate(
    async (list, { step, count }) => {
      const times: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); times.length < count; ) {
        list.scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
      return times;
    },
    { step: PIXELS_PER_FRAME, count: FRAMES },
  );

/** As when the scroll bar is dragged. */
async function jumpThrough(page: Page): Promise<void> {
  for (let jump = 1; jump <= JUMPS; jump++) {
    await changes(page).evaluate(async (list, share) => {
      list.scrollTop = share * list.scrollHeight;
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    }, jump / JUMPS);
    await changes(page).locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  }
}

async function measureDiff(page: Page, name: string, task: string): Promise<Metric[]> {
  const [firstLine, more] = [
    changes(page).locator('.line').first(),
    changes(page).getByRole('button', { name: /^Show/ }),
  ];
  let [openMs, frames] = [0, [] as number[]];
  const longest = await measureLongestTask(page, async () => {
    const start = performance.now();
    await page.goto(paths.task(task));
    await firstLine.or(more).first().waitFor();
    if (!(await firstLine.isVisible())) await more.first().click();
    await firstLine.waitFor();
    openMs = performance.now() - start;
    if (await changes(page).getByText('Show more of this line').isVisible()) await more.click();
    frames = await scroll(page);
    await jumpThrough(page);
    await page.getByRole('button', { name: 'Split' }).click();
    await page.getByRole('searchbox').pressSequentially('0001');
    await changes(page).getByText('f0001').waitFor();
    await page.getByRole('button', { name: 'Unified' }).click();
  });
  return [
    { label: `${name}: from the link to the first line`, value: `${openMs.toFixed(0)} ms` },
    { label: `${name}: a frame, scrolling`, value: formatSpread(frames, 'ms') },
    {
      label: `${name}: the page's longest task`,
      value: `${longest.toFixed(0)} ms of processor time`,
      target: { description: `at most ${MAX_TASK_MS}`, met: longest <= MAX_TASK_MS },
    },
  ];
}

export const measure: Benchmark = async (scope) => {
  const { ada } = await startWorkspace({ env: LONG_LEASE }, scope);
  await addBuilder(ada, 'builder', makeRepository(ada, 'app').dir);
  const page = await (await startBrowsers(scope)).signIn(ada);
  const metrics: Metric[] = [];
  for (const [name, command] of Object.entries(DIFFS)) {
    const { id } = await ada.client.send('general', `@builder ${command}`);
    const look = async (): Promise<string> => (await ada.client.call('tasks.get', { id })).state;
    await until(`the diff of ${name} is stored`, look, (state) => state === 'review', 3 * MINUTE);
    metrics.push(...(await measureDiff(page, name, id)));
  }
  return metrics;
};
