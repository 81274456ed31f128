// Chromium, and people's browsers in it. Whatever a page throws, or its Content-Security-Policy blocks, fails the test.
import { join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium as driver, type Locator, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { createSignInLink } from '../../../src/client/sign-in.ts';
import type { Machine } from '../../support/machine.ts';
import { chromium, describeWith } from '../../support/needs.ts';
import { ROOT } from '../../support/programs.ts';
import { testScope } from '../../support/scope.ts';
import { until } from '../../support/until.ts';

export const PHONE: BrowserContextOptions = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

const DESKTOP: BrowserContextOptions = { viewport: { width: 1280, height: 800 }, locale: 'en-GB', timezoneId: 'UTC' };

export const launch = (path: string, args: string[] = []) =>
  driver.launch({
    executablePath: join(ROOT, 'test/web/support/chromium.sh'),
    env: { ...process.env, REAL_CHROMIUM: path },
    args,
  });

/** Each call gives the first tab of a browser with storage of its own, which closes with the test. */
export function browsersIn(browser: () => Browser, scope = testScope) {
  async function open(url: string, options: BrowserContextOptions = {}) {
    const context = await browser().newContext({ ...DESKTOP, baseURL: new URL(url).origin, ...options });
    const errors: string[] = [];
    context.setDefaultTimeout(30_000);
    context.on('weberror', (webError) => errors.push(webError.error().stack ?? webError.error().message));
    await context.exposeFunction('reportViolation', (what: string) => errors.push(what));
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (it) => reportViolation(it.violatedDirective + ' blocked ' + it.blockedURI))`,
    );
    scope.atEnd(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }

  /** Signs in as a machine's person by a real sign-in link, and goes to `path`. */
  async function signIn(machine: Machine, path?: string, options: BrowserContextOptions = {}) {
    const page = await open(await createSignInLink(machine.client, machine.home.key('identity')), options);
    await page.getByRole('heading', { level: 1 }).waitFor();
    if (path) await page.goto(path);
    return page;
  }

  return { open, signIn };
}

/** A `describe` whose tests share one Chromium. */
export function describeInBrowser(
  title: string,
  define: (browsers: ReturnType<typeof browsersIn>) => void,
  args?: string[],
) {
  describeWith(chromium, title, (path) => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await launch(path, args);
    });
    afterAll(() => browser.close());
    define(browsersIn(() => browser));
  });
}

/** The row of a message, in a channel or in a thread. */
export const messageRow = (within: Page | Locator, id: string) => within.locator(`[data-message="${id}"]`).first();

/** Waits until some match of the locator has this text. On failure it shows what they had. */
export const untilText = (locator: Locator, text: string | RegExp) =>
  until(
    `${locator} shows ${text}`,
    () => locator.allInnerTexts(),
    (texts) => texts.some((seen) => (typeof text === 'string' ? seen.includes(text) : text.test(seen))),
  );
