import { expect, test } from 'vitest';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { onBothEngines } from '../support/engines.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { testScope } from '../support/scope.ts';
import { startWorkspace } from '../support/workspace.ts';
import { describeRuntime } from './cases.ts';
import { startModel } from './model.ts';
import { claudeVariables, offlineEnv } from './settings.ts';

describeRuntime('claude', {
  model: { chosen: 'claude-haiku-4-5', asked: 'claude-haiku-4-5' },
  settings: (url) => ({ env: claudeVariables(url) }),
  write: (file_path, content) => ({ tool: /^Write$/, input: { file_path, content } }),
  read: (file_path) => ({ tool: /^Read$/, input: { file_path } }),
  shell: (command) => ({ tool: /^Bash$/, input: { command } }),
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
