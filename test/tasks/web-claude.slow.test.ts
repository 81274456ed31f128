import { delimiter, dirname } from 'node:path';
import { expect, test } from 'vitest';
import { startModel } from '../runtimes/model.ts';
import { claudeVariables, offlineEnv } from '../runtimes/settings.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, PHONE, untilText } from '../web/support/browser.ts';
import { button, rowWith, say, threadPane } from '../web/support/chat.ts';
import { makeRepository } from './support.ts';
import { card, changes, comment, dialog, overflowsSideways } from './web-support.ts';

const CHECK = `node -e "require('assert').equal(require('./sum.js')(2, 3), 5)"`;

const bash = (command: string) => ({ tool: /^Bash$/, input: { command } });

/** Adds a sandboxed Claude that works in worktrees, and returns the stand-in for its model. */
async function addClaude(ada: Machine, program: string, name: string, cwd: string, ...more: string[]) {
  const model = await startModel(testScope);
  const env = { ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url), ENABLE_TOOL_SEARCH: 'false' };
  const flags = [...more, ...Object.entries(env).map((it) => `--env=${it.join('=')}`)];
  const added = await ada.run(['agents', 'add', name, '--runtime', 'claude', '--cwd', cwd, '--worktree', ...flags], {
    env: { PATH: [dirname(program), ada.env.PATH].join(delimiter) },
  });
  expect(added.code, added.stderr).toBe(0);
  await until(`${name} is sandboxed`, async () => (await ada.client.call('agents.get', { name })).sandbox);
  return model;
}

describeWith(runtime('claude-agent-acp'), 'a task of the real Claude', (program) => {
  describeInBrowser('in Chromium', ({ signIn }) => {
    test('goes from a mention, through a failed check and two reviews, to a commit on main', async () => {
      const { ada } = await startWorkspace({ env: LONG_LEASE });
      const { dir, sh } = makeRepository(ada, 'app', 'echo "module.exports = null;" > sum.js');
      const builder = await addClaude(ada, program, 'builder', dir, '--check', CHECK);
      const reviewer = await addClaude(ada, program, 'reviewer', dir);
      const general = `/c/${(await ada.client.channel('general')).id}`;
      const [page, phone] = await Promise.all([signIn(ada, general), signIn(ada, '/needs-you', PHONE)]);
      for (const it of [page, phone]) it.setDefaultTimeout(90_000);

      builder.play(
        bash('echo "module.exports = (a, b) => a - b;" > sum.js'),
        { text: 'I wrote the function.' },
        bash('sed -i "s/a - b/a + b/" sum.js'),
        { text: 'I fixed the sign.' },
      );
      await say(page, '@builder write the sum function');
      await card(page, 2).getByText('Ready for your review').waitFor();
      expect(builder.asked[2]).toContain('-1 == 5');
      await rowWith(page, 'write the sum function').locator('.replies').click();
      const thread = threadPane(page);
      await button(card(rowWith(thread, 'I wrote the function.'), 1), 'Check failed').click();
      await untilText(card(thread, 1), '-1 == 5');
      await untilText(card(rowWith(thread, 'I fixed the sign.'), 2), /1 file \+1 −1.*Check passed/s);
      expect(await page.getByRole('main').innerText()).not.toContain('Branch');
      expect(await rowWith(thread, 'I fixed the sign.').innerText()).toContain('builder');
      await expectAccessible(page);

      reviewer.play(bash('git diff main'), { text: 'It is right, but it has no comment.' });
      await say(thread, '@reviewer review this');
      await rowWith(thread, 'it has no comment').waitFor();
      expect(reviewer.asked.at(-1)).toContain('+module.exports = (a, b) => a + b;');

      builder.play(bash('sed -i "1i // Adds two numbers." sum.js'), { text: 'I added a comment.' });
      await card(thread, 2).getByRole('link', { name: 'Review' }).click();
      await comment(page, 'added line 1', 'Say what it does.');
      await button(page, 'Send 1 comment…').click();
      await button(dialog(page), 'Send to builder').click();
      await button(page, 'Show the newer revision 3').waitFor();
      expect(builder.asked[0]).toMatch(/`sum\.js`, line 1 \(new side of revision 2.*a \+ b;.*Say what it does\./);
      expect(await changes(page).innerText()).not.toContain('Adds two numbers');

      builder.play(bash('sed -i "s/two numbers/a and b/" sum.js'), { text: 'I reworded it.' });
      await card(phone, 3).getByRole('link', { name: 'Review' }).tap();
      await comment(phone, 'added line 1', 'Name the arguments.');
      expect(await overflowsSideways(phone)).toBe(false);
      await expectAccessible(phone);
      await button(phone, 'Send 1 comment…').tap();
      await button(dialog(phone), 'Send to builder').tap();
      await button(phone, 'Show the newer revision 4').tap();
      await button(phone, 'Last turn').tap();
      await untilText(changes(phone).locator('[data-type=added] mark'), 'a and b');
      await phone.getByText('Ready for your review').waitFor();

      await button(page, 'Show the newer revision 4').click();
      await button(page, 'Land…').click();
      await dialog(page).getByLabel('Commit message').fill('Add a sum function');
      await button(dialog(page), 'Land').click();
      await phone.getByText('Landed on main').waitFor();
      expect(sh('git log --format=%s main; git show main:sum.js; git status --porcelain')).toBe(
        'Add a sum function\nStart\n// Adds a and b.\nmodule.exports = (a, b) => a + b;',
      );
      // Nothing in this test approves anything, so a request would have held its turn.
      expect(await ada.client.call('approvals.list', {})).toEqual([]);
      await page.goBack();
      await untilText(
        thread.getByRole('article', { name: 'Notice' }),
        `on main as ${sh('git rev-parse main').slice(0, 12)}`,
      );
    }, 240_000);
  });
});
