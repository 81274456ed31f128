import { test } from 'vitest';
import { describeRuntime } from './cases.ts';

const config = (url: string) => ({
  model: 'mock/usual',
  autoupdate: false,
  provider: {
    mock: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
      models: { usual: {}, chosen: { modalities: { input: ['text', 'image'], output: ['text'] } } },
    },
  },
});

describeRuntime('opencode', {
  model: { chosen: 'mock/chosen', asked: 'chosen' },
  settings: (url) => ({
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1', npm_config_offline: 'true' },
    files: { '.config/opencode/opencode.json': JSON.stringify(config(url)) },
  }),
  write: (filePath, content) => ({ tool: /^write$/, input: { filePath, content } }),
  hasWorkdir: true,
  read: (filePath) => ({ tool: /^read$/, input: { filePath } }),
  shell: (command, workdir) => ({ tool: /^bash$/, input: { command, workdir, description: 'Tidies up' } }),
  more({ ask, expectAnswer }) {
    test('is offered no subagent, whose requests for permission would never arrive', async () => {
      const task = { tool: /^task$/, input: { description: 'Tidy', prompt: 'Tidy up.', subagent_type: 'general' } };
      await expectAnswer(await ask('delegate this', task), 'No tool is /^task$/.');
    });
  },
});
