import { chromium } from '../../test/support/needs.ts';
import type { Scope } from '../../test/support/scope.ts';
import { browsersIn, launch } from '../../test/web/support/browser.ts';

export type Browsers = ReturnType<typeof browsersIn>;

/** Starts the Chromium that the tests use, outside a test. */
export async function startBrowsers(scope: Scope, args?: string[]): Promise<Browsers> {
  if (!chromium.path) throw new Error(`This needs Chromium. Install it with \`${chromium.install}\`.`);
  const browser = await launch(chromium.path, args);
  scope.atEnd(() => browser.close());
  return browsersIn(() => browser, scope);
}
