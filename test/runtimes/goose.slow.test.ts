import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { describeRuntime } from './cases.ts';

describeRuntime('goose', {
  program: 'goose-binary-linux-x64',
  path: [join(ROOT, 'test/runtimes/node_modules/@aaif/goose-binary-linux-x64/bin')],
  model: { chosen: 'gpt-4o', asked: 'gpt-4o' },
  settings: (url) => ({
    env: { OPENAI_API_KEY: 'dummy', GOOSE_PROVIDER_SKIP_BACKOFF: 'true' },
    files: { '.config/goose/config.yaml': `GOOSE_PROVIDER: openai\nOPENAI_HOST: ${url}\n` },
  }),
  instructions: '.config/goose/.goosehints',
  deniesNothing: true,
  write: (path, content) => ({ tool: /^write$/, input: { path, content } }),
  shell: (command) => ({ tool: /^shell$/, input: { command } }),
  last({ model, ask, expectAnswer, change }) {
    test('with --allow ask, is refused a subagent, which would never ask', async () => {
      await change({ allow: 'ask' });
      const delegate = { tool: /delegate$/, input: { instructions: 'Tidy up.' } };
      await expectAnswer(await ask('delegate this', delegate, { text: 'I cannot.' }), 'I cannot.');
      expect(model().asked.at(-1)).toContain('declined');
    });
  },
});
