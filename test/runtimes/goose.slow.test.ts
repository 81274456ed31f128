import { join } from 'node:path';
import { ROOT } from '../support/programs.ts';
import { describeRuntime } from './cases.ts';

describeRuntime('goose', {
  program: 'goose-binary-linux-x64',
  path: [join(ROOT, 'test/runtimes/node_modules/@aaif/goose-binary-linux-x64/bin')],
  model: { chosen: 'gpt-4o', asked: 'gpt-4o' },
  settings: (url) => ({
    env: {
      GOOSE_PROVIDER: 'openai',
      OPENAI_HOST: url,
      OPENAI_API_KEY: 'dummy',
      GOOSE_DISABLE_KEYRING: '1',
      GOOSE_PROVIDER_SKIP_BACKOFF: 'true',
    },
  }),
  write: (path, content) => ({ tool: /^write$/, input: { path, content } }),
  shell: (command) => ({ tool: /^shell$/, input: { command } }),
});
