import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { type Reply, startModel } from '../runtimes/model.ts';
import { claudeVariables, offlineEnv, writeFiles } from '../runtimes/settings.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, messageRow, untilText } from '../web/support/browser.ts';
import { answerByClick } from '../web/support/questions.ts';

/** Reloads a page, and records all that the relay sends it from then on. */
async function recordWire(page: Page) {
  const [bodies, operations] = [[] as string[], [] as string[]];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => bodies.push(String(payload))));
  await page.route('**/api/v1/*', async (route) => {
    const response = await route.fetch();
    operations.push(route.request().url().split('/').at(-1) ?? '');
    bodies.push(await response.text());
    await route.fulfill({ response });
  });
  await page.reload();
  return { bodies, operations };
}

/** Opens a step, which must stay under the pointer, and returns the part of it with this label. */
async function openStep(row: Locator, name: RegExp, label: string) {
  const step = row.getByRole('button', { name });
  await step.hover();
  const before = await step.boundingBox();
  await step.click();
  const part = row.getByRole('listitem').filter({ hasText: name }).getByRole('group', { name: label });
  await part.waitFor();
  await row.page().evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  expect((await step.boundingBox())?.y).toBe(before?.y);
  return part;
}

function heldReply() {
  let give: (reply: Reply) => void;
  const reply = new Promise<Reply>((resolve) => {
    give = resolve;
  });
  return { reply, give: (given: Reply) => give(given) };
}

describeWith(runtime('claude-agent-acp'), 'the steps of the real Claude', (program) => {
  describeInBrowser('in Chromium', ({ signIn }) => {
    test('its plan ticks off live, its report arrives, and a colleague who may not ask it gets no details', async () => {
      const model = await startModel(testScope);
      const { ada, addPerson } = await startWorkspace({ env: LONG_LEASE });
      const cwd = join(ada.dir, 'project');
      writeFiles(cwd, { 'notes.txt': 'walrus one\nwalrus two\n' });
      const env = { ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url), ENABLE_TOOL_SEARCH: 'false' };
      const flags = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
      const add = ['agents', 'add', 'scout', '--runtime', 'claude', '--cwd', cwd, '--allow', 'all', ...flags];
      const added = await ada.run(add, { env: { PATH: [dirname(program), ada.env.PATH].join(delimiter) } });
      expect(added.code, added.stderr).toBe(0);
      const general = `/c/${(await ada.client.channel('general')).id}`;
      const [mine, theirs] = [await signIn(ada, general), await signIn(await addPerson('bo'), general)];
      const wire = await recordWire(theirs);

      const gate = join(cwd, 'built');
      const options = ['Ermine', 'Otter'].map((label) => ({ label, description: label }));
      const question = { header: 'Title', question: 'Which title?', multiSelect: false, options };
      const [tick, answer] = [heldReply(), heldReply()];
      model.play(
        { tool: /^TaskCreate$/, input: { subject: 'Look at the notes', description: 'first' } },
        { tool: /^TaskCreate$/, input: { subject: 'Write the report', description: 'second' } },
        { tool: /^Bash$/, input: { command: 'cat notes.txt' } },
        tick.reply,
        { tool: /^AskUserQuestion$/, input: { questions: [question] } },
        { tool: /^Bash$/, input: { command: `until test -e ${gate}; do sleep 0.1; done`, run_in_background: true } },
        { tool: /^Write$/, input: { file_path: join(cwd, 'report.txt'), content: 'narwhal\n' } },
        answer.reply,
      );
      const { id } = await ada.client.send('general', '@scout report on it');
      const [myRow, theirRow] = [messageRow(mine, id), messageRow(theirs, id)];
      const marks = (label: string, count: number) =>
        until(
          `both plans have ${count} of "${label}"`,
          () => Promise.all([myRow, theirRow].map((row) => row.getByRole('img', { name: label, exact: true }).count())),
          (counts) => counts.every((it) => it === count),
          90_000,
        );
      await marks('To do', 2);
      tick.give({ tool: /^TaskUpdate$/, input: { taskId: '1', status: 'completed' } });
      await marks('Done', 1);

      const card = myRow.getByRole('article', { name: 'scout is waiting' });
      await answerByClick(card, 'Otter');
      await card.waitFor({ state: 'detached' });
      await myRow.getByRole('button', { name: /report\.txt \+1 −0$/ }).waitFor();
      await untilText(await openStep(myRow, /cat notes\.txt/, 'Output'), 'walrus one\nwalrus two');
      await untilText(await openStep(myRow, /Question answered by ada/, 'Output'), 'Title: Otter');
      await untilText(await openStep(myRow, /report\.txt/, 'Diff'), '+narwhal');
      await untilText(theirRow, "You do not have access to scout's commands and output");
      await expectAccessible(mine);

      answer.give({ text: 'The report is written.' });
      await theirRow.getByRole('button', { name: 'Plan: 1 of 2 done · 4 steps', expanded: false }).waitFor();
      await untilText(myRow, 'scout answered');
      expect(await myRow.getByRole('group', { name: 'Diff' }).isVisible()).toBe(true);
      expect(wire.bodies.join()).toContain('Look at the notes');
      expect([await theirs.content(), ...wire.bodies].join()).not.toMatch(
        /notes\.txt|report\.txt|walrus|narwhal|Otter|Let me see/,
      );

      model.play({ text: 'THE BUILD PASSED' });
      await mine.goto(`${general}/${id}`);
      await untilText(mine.locator('[data-message]'), 'The report is written.');
      writeFileSync(gate, '');
      await untilText(mine.locator('[data-message]'), 'THE BUILD PASSED');

      const later = await recordWire(mine);
      const summary = myRow.getByRole('button', { name: /^Plan: 1 of 2/, expanded: false });
      await summary.waitFor();
      expect(later.operations).not.toContain('steps.get');
      await summary.click();
      await myRow.getByRole('button', { name: /cat notes\.txt/ }).waitFor();
      await Promise.all([mine, theirs].map((page) => page.unrouteAll({ behavior: 'ignoreErrors' })));
    }, 180_000);
  });
});
