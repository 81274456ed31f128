// Real Claude asks, and a person answers in Chromium or a terminal.
import { beforeAll, expect, test } from 'vitest';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { type Reply, startModel } from '../runtimes/model.ts';
import { claudeVariables, offlineEnv } from '../runtimes/settings.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace, untilDelivery } from '../support/workspace.ts';
import { expectAccessible } from '../web/support/axe.ts';
import { describeInBrowser, messageRow, untilText } from '../web/support/browser.ts';
import { button, sidebarLink } from '../web/support/chat.ts';
import { answerByClick } from '../web/support/questions.ts';

const choose = (header: string, question: string, labels: string[], multiSelect = false) => ({
  header,
  question,
  multiSelect,
  options: labels.map((label) => ({ label, description: `Use ${label.toLowerCase()} everywhere` })),
});
const colour = choose('Colour', 'Which colour?', ['Red', 'Blue']);
const checks = choose('Checks', 'Which checks?', ['Lint', 'Tests', 'Types'], true);
const asks = (...questions: unknown[]) => ({ tool: /^AskUserQuestion$/, input: { questions } });
const enterPlanMode = { tool: /^EnterPlanMode$/, input: {} };
const proposes = (plan: string) => ({ tool: /^ExitPlanMode$/, input: { plan } });

describeWith(runtime('claude-agent-acp'), "real Claude's questions", (program) => {
  const scope = suiteScope();
  let ada: Machine;
  let flags: string[];
  let model: Awaited<ReturnType<typeof startModel>>;

  beforeAll(async () => {
    model = await startModel(scope);
    ({ ada } = await startWorkspace({ env: { WILCO_LEASE: '15s' } }, scope));
    const env = { ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url) };
    flags = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
    flags.push('--cwd', scratchDir(scope));
    await ada.wilco('agents', 'add', 'scout', '--acp', quote(program), '--allow', 'ask', ...flags);
  }, 60_000);

  async function ask(...replies: Reply[]) {
    model.play(...replies, { text: 'Done.' });
    return (await ada.client.send('general', '@scout paint the shed')).id;
  }
  /** What the model was last sent, once the first attempt has answered. */
  async function lastPrompt(id: string) {
    expect(await untilDelivery(ada.client, id, { state: 'answered' })).toMatchObject({ attempt: 1 });
    return JSON.stringify(JSON.parse(model.asked.at(-1).replace(/^\S+ /, '')).messages);
  }
  const untilAsked = (text: string) =>
    until('it asks', async () => (await ada.client.call('questions.list', {})).find((it) => it.text.includes(text)));

  test('are listed and answered in a terminal', async () => {
    const id = await ask(asks(colour));
    const short = (await untilAsked('Which colour?')).id.slice(0, 8);
    expect((await ada.run(['questions'])).stdout).toMatch(/Which colour\?\n.*\n +1\. Red .*\n +2\. Blue /);
    expect((await ada.run(['inbox'])).stdout).toContain('Which colour?');
    expect((await ada.run(['why', id])).stdout).toContain('wilco questions');
    expect((await ada.run(['approve', short])).code).toBe(1);
    expect((await ada.run(['answer', short, 'BLUE'])).stdout).toContain('Colour: Blue');
    expect((await ada.run(['answer', short, '1'])).stderr).toContain('already answered');
    expect(await lastPrompt(id)).toMatch(/Which colour\?\\"=\\"Blue/);
  });

  test('a plan is revised as asked, and skipping it ends the turn with an answer', async () => {
    const id = await ask(enterPlanMode, proposes('Use a roller'), proposes('Use a brush'));
    await ada.wilco(
      'answer',
      (await untilAsked('roller')).id,
      'keep planning',
      '--field',
      'changes=no rollers, please',
    );
    await ada.wilco('answer', (await untilAsked('brush')).id, '--skip');
    expect(await lastPrompt(id)).toMatch(/no rollers, please.*Nobody approved your plan/);
  });

  test('with `--allow all`, a plan is approved unasked', async () => {
    await ada.wilco('agents', 'add', 'bold', '--acp', quote(program), '--allow', 'all', ...flags);
    model.play(enterPlanMode, proposes('Use a hose'), { text: 'Done.' });
    expect(await lastPrompt((await ada.client.send('general', '@bold paint it')).id)).toMatch(/User has approved/);
  });

  describeInBrowser('in the web app', ({ signIn }) => {
    test('a choice is answered by a click, under the mention', async () => {
      const id = await ask(asks(colour));
      const page = await signIn(ada, `/m/${id}`);
      const card = messageRow(page, id).getByRole('article', { name: 'scout is waiting for your answer' });
      await untilText(sidebarLink(page, 'Needs you'), '1');
      await answerByClick(card, 'Blue', 2);
      expect(await lastPrompt(id)).toMatch(/Which colour\?\\"=\\"Blue/);
      await card.waitFor({ state: 'detached' });
      expect(await page.getByRole('alert').count()).toBe(0);
    });

    test('a form keeps what was typed, a plan is approved, and commands still need approval', async () => {
      const remove = { tool: /^Bash$/, input: { command: 'rm -r shed' } };
      const id = await ask(asks(colour, checks), enterPlanMode, proposes('## Steps\n1. Sand\n2. Paint'), remove);
      const page = await signIn(ada, '/needs-you');
      const form = page.getByRole('article', { name: 'scout is waiting for your answer' });
      await form.getByLabel('Other').first().fill('Moss green');
      await form.getByLabel('Lint').check();
      await form.getByLabel('Types').check();
      await page.reload();
      await button(form, 'Send').click({ trial: true });
      await expectAccessible(page);
      await answerByClick(form, 'Send');

      const plan = page.getByRole('article', { name: 'scout has a plan for you to approve' });
      await plan.getByRole('listitem').filter({ hasText: 'Sand' }).waitFor();
      await form.waitFor({ state: 'detached' });
      await answerByClick(plan, 'Approve');
      await button(page.getByRole('article', { name: 'scout asks for your approval' }), 'Deny').press('Enter');
      expect(await lastPrompt(id)).toMatch(/Moss green.*Lint, Types.*User has approved/);
    });
  });
});
