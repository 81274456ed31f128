import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import type { RealRuntime } from './bench.ts';
import { describeRuntime } from './cases.ts';
import { approveCommand, expectDenied } from './sandbox-cases.ts';
import { writeFiles } from './settings.ts';

const config = (url: string) => ({
  model: 'mock/usual',
  permission: { bash: { 'touch forbidden': 'deny', 'touch allowed': 'allow' } },
  provider: {
    mock: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
      models: { usual: {}, chosen: { modalities: { input: ['text', 'image'], output: ['text'] } } },
    },
  },
});

const opencode: RealRuntime = {
  instructions: '.config/opencode/AGENTS.md',
  model: { chosen: 'mock/chosen', asked: 'chosen' },
  settings: (url) => ({
    env: {},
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
  last(bench) {
    const { cwd, ask, expectAnswer, change } = bench;
    test("with --no-sandbox, what its owner's and the project's rules deny stays denied, and the rest asks", async () => {
      writeFiles(cwd(), { 'opencode.jsonc': '{ "permission": { "edit": "deny" } } // No edits here.' });
      const env = { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1', npm_config_offline: 'true' };
      await change({ sandbox: false, env });
      await expectDenied(bench, opencode);
      await approveCommand(bench, opencode.shell('touch allowed'), join(cwd(), 'allowed'));
      await expectAnswer(await ask('edit', opencode.write(join(cwd(), 'no.txt'), '')), 'No tool is /^write$/.');
      rmSync(join(cwd(), 'opencode.jsonc'));
    });
  },
};

describeRuntime('opencode', opencode);
