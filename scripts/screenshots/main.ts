// `npm run screenshots [-- VIEW…]`: captures every view of the web app, light and dark, on a desktop and a phone.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { startBrowsers } from '../../bench/support/browser.ts';
import { runMain } from '../../bench/support/scope.ts';
import { addRecoveryKey } from '../../src/client/keys.ts';
import { Key } from '../../src/protocol/keys.ts';
import { paths } from '../../src/web/paths.ts';
import type { Machine } from '../../test/support/machine.ts';
import { ROOT } from '../../test/support/programs.ts';
import { startWorkspace } from '../../test/support/workspace.ts';
import { PHONE } from '../../test/web/support/browser.ts';
import { createSampleData, startHost } from './sample-data.ts';
import { createSampleTasks } from './sample-tasks.ts';
import { listViews, TASK_VIEWS, type View } from './views.ts';

const FOLDER = join(ROOT, 'screenshots');
/** The views that the README shows, and their files. */
const README_PICTURES = { thread: 'docs/web.png', tasks: 'docs/tasks.png' };
const FAKE_MICROPHONE = ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'];
const requested = process.argv.slice(2);
const isRequested = (name: string): boolean => requested.length === 0 || requested.includes(name);
const known: string[] = [];

type Screens = Record<'desktop' | 'phone', Page>;

async function captureView(page: Page, file: string, { path, prepare, shows }: View): Promise<void> {
  await page.goto(path);
  await prepare?.(page);
  await page.getByText(shows).first().waitFor({ state: 'attached' });
  // Not `waitForFunction`: it polls with `eval`, which the app's Content-Security-Policy blocks.
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  await page.mouse.move(0, 0);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(FOLDER, `${file}-${colorScheme}.png`), animations: 'disabled' });
  }
  // Clear drafts. Otherwise they would show in the next view.
  for (const box of await page.locator('.composer textarea:visible').all())
    if (await box.inputValue()) await box.clear();
}

async function captureViews(screens: Screens, views: Record<string, View>): Promise<void> {
  known.push(...Object.keys(views));
  for (const [name, view] of Object.entries(views).filter(([name]) => isRequested(name))) {
    const sizes = view.only ? [view.only] : (['desktop', 'phone'] as const);
    try {
      for (const size of sizes) await captureView(screens[size], `${name}-${size}`, view);
      console.log(name);
    } catch (error) {
      console.error(`${name} did not load.`, error);
      process.exitCode = 1;
    }
  }
}

await runMain(async (scope) => {
  const workspace = await startWorkspace({ run: 'relay', env: { WILCO_LEASE: undefined } }, scope);
  const { url, ada } = workspace;
  const { open, signIn } = await startBrowsers(scope, FAKE_MICROPHONE);
  await captureViews(
    { desktop: await open(url), phone: await open(url, PHONE) },
    {
      'sign-in': { path: '/', shows: 'Link or secret key' },
      invite: { path: (await ada.client.call('links.invite', {})).url, shows: 'Your name' },
    },
  );

  async function signInOnBoth(machine: Machine): Promise<Screens> {
    // Without a recovery code, every picture would show the offer of one.
    await addRecoveryKey(machine.home.workspace().url, machine.home.key('identity'), Key.generate());
    return { desktop: await signIn(machine), phone: await signIn(machine, undefined, PHONE) };
  }
  const screens = await signInOnBoth(ada);
  await captureViews(screens, { 'welcome-no-host': { path: paths.welcome, shows: 'You have no host yet' } });
  await startHost(ada, 'ada-laptop');
  await captureViews(screens, {
    welcome: { path: paths.welcome, shows: 'Goose' },
    'needs-nothing': { path: paths.needsYou, shows: 'Nothing needs you' },
  });

  await captureViews(screens, listViews(await createSampleData(workspace, scope)));
  await captureViews(await signInOnBoth(await createSampleTasks(scope)), TASK_VIEWS);
  for (const [view, file] of Object.entries(README_PICTURES))
    if (isRequested(view)) copyFileSync(join(FOLDER, `${view}-desktop-light.png`), join(ROOT, file));
  const unknown = requested.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no view "${unknown}". Choose from: ${known.join(', ')}.`);
  console.log(`The screenshots are in ${FOLDER}.`);
});
