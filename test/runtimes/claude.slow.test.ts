import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { onBothEngines } from '../support/engines.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace } from '../support/workspace.ts';
import { describeRuntime } from './cases.ts';
import { startModel } from './model.ts';
import { claudeVariables, offlineEnv } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

describeRuntime('claude', {
  model: { chosen: 'claude-haiku-4-5', asked: 'claude-haiku-4-5' },
  settings: (url) => ({ env: claudeVariables(url) }),
  write: (file_path, content) => ({ tool: /^Write$/, input: { file_path, content } }),
  read: (file_path) => ({ tool: /^Read$/, input: { file_path } }),
  shell: (command) => ({ tool: /^Bash$/, input: { command } }),
  more({ ada, model, ask, expectAnswer, agentTextsIn }) {
    const approveNext = async () => {
      const [request] = await until(
        'it asks',
        () => ada().wilco('approvals'),
        (open) => open.length > 0,
        RUNTIME_TIMEOUT_MS,
      );
      await ada().wilco('approve', request.id);
      return request.command;
    };

    test("a background command's report arrives in the thread, after an approval of its own", async () => {
      const [gate, stamp] = [join(ada().dir, 'built'), join(ada().dir, 'stamp')];
      const build = { command: `until test -e ${gate}; do sleep 0.1; done; touch ${gate}`, run_in_background: true };
      const id = await ask('build it', { tool: /^Bash$/, input: build }, { text: 'I will report.' });
      await approveNext();
      await expectAnswer(id, 'I will report.');

      model().play(
        { tool: /^Write$/, input: { file_path: stamp, content: 'passed at noon' } },
        { text: 'THE BUILD PASSED' },
      );
      writeFileSync(gate, '');
      expect(await approveNext()).toContain('passed at noon');
      const said = await until(
        'it reports',
        () => agentTextsIn(id),
        ({ length }) => length > 1,
        RUNTIME_TIMEOUT_MS,
      );
      expect(said).toEqual(['I will report.', 'THE BUILD PASSED']);
    });

    test('runs one of its slash commands, without the model', async () => {
      const id = await ask('/context', { text: 'From the model.' });
      const [output] = await until(
        'it answers',
        () => agentTextsIn(id),
        ({ length }) => length > 0,
        RUNTIME_TIMEOUT_MS,
      );
      expect(output).toMatch(/context usage/i);
    });
  },
});

describeWith(runtime('claude-agent-acp'), 'the real claude-agent-acp, with no preset', (program) => {
  onBothEngines('`wilco ask`', (engine) => {
    test('prints its answer', async () => {
      const model = await startModel(testScope);
      const { ada } = await startWorkspace({ engine, env: { WILCO_LEASE: '15s' } });
      const env = { ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url) };
      const flags = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
      await ada.wilco('agents', 'add', 'scout', '--acp', quote(program), ...flags);

      model.play({ text: 'The disk is full.' });
      const { code, stdout } = await ada.run(['ask', 'scout', 'why did the build fail?']);
      expect([code, stdout]).toEqual([0, 'The disk is full.\n']);
      expect(model.asked[0]).toContain('why did the build fail?');
    });
  });
});
