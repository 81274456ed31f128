// Every command in a code block is taken from its page, and run there in order. page-setups.ts has what a page assumes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { describeWith } from '../support/needs.ts';
import { ROOT } from '../support/programs.ts';
import { suiteScope } from '../support/scope.ts';
import { DocsMachine } from './docs-machine.ts';
import { pageSetups } from './page-setups.ts';
import { pages } from './pages.ts';

/** The only commands that are not run here. Any `wilco` in them is still parsed, by names.test.ts. */
const NOT_RUN_HERE = {
  "another company's service": /^tailscale /,
  "a provider's login; test/runtimes/login.slow.test.ts runs one with a dummy key": /^wilco agents login /,
  'needs root, and adds a user to the machine': /^sudo /,
  'run by readme.slow.test.ts': /^npm (install|link)$/,
  'run by test/package/': /^npm (pack\b|(un)?install --global )/,
  'run by .ci/run': /^npm install --no-save --prefix test\/runtimes$|^micromamba /,
  'is or runs the tests, a drill or a benchmark': /^(npm (test|run)\b|\.ci\/run$|(\w*SEEDS=\S+ )?npx vitest )/,
};

const isRunHere = ({ line }) => !Object.values(NOT_RUN_HERE).some((pattern) => pattern.test(line));
const lines = pages.flatMap(({ commands }) => commands.map(({ line }) => line));
const titles = new Set<string>();

const scope = suiteScope();
let sharedMachine: DocsMachine;
beforeAll(() => {
  sharedMachine = new DocsMachine(scope);
  return sharedMachine.up();
});

for (const page of pages) {
  const titleOf = ({ heading }) => (pageSetups[`${page.path}#${heading}`] ? `${page.path}#${heading}` : page.path);
  // The README's first screen makes the workspace that the rest assumes, and readme.slow.test.ts runs it.
  const commands = page.commands.filter(isRunHere).filter(({ heading }) => heading !== 'Wilco');

  for (const title of new Set(commands.map(titleOf))) {
    titles.add(title);
    const { needs, sharesWorkspace, beforeUp, prepare, verify } = pageSetups[title] ?? {};
    const define = () =>
      test('its commands work as shown', { timeout: 240_000 }, async () => {
        const machine = sharesWorkspace ? sharedMachine : new DocsMachine();
        machine.printed = '';
        await beforeUp?.(machine);
        if (!sharesWorkspace) await machine.up();
        await prepare?.(machine, page);
        for (const command of commands) if (titleOf(command) === title) await machine.run(command);
        await machine.backgroundTask;
        await verify?.(machine, page);
      });
    if (needs) describeWith(needs, title, define);
    else describe(title, define);
  }
}

test('every page setup and every exception is still needed', () => {
  expect(Object.keys(pageSetups).filter((title) => !titles.has(title))).toEqual([]);
  expect(Object.values(NOT_RUN_HERE).filter((pattern) => !lines.some((line) => pattern.test(line)))).toEqual([]);
});

test('the scripts and the folders of tests that the pages name exist', () => {
  const code = [...lines, ...pages.flatMap(({ spans }) => spans)].join('\n');
  const named = (pattern: RegExp) => [...code.matchAll(pattern)].map(([, name]) => name);
  expect(Object.keys(manifest.scripts)).toEqual(expect.arrayContaining(named(/npm run ([\w:]+)/g)));
  expect(named(/np[mx] .* (test\/\S+)/g).filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
