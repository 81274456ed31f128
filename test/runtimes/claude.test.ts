import { describeRuntime } from './cases.ts';

describeRuntime('claude', {
  model: { chosen: 'claude-haiku-4-5', asked: 'claude-haiku-4-5' },
  settings: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_MAX_RETRIES: '0',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  }),
  write: (file_path, content) => ({ tool: /^Write$/, input: { file_path, content } }),
  shell: (command) => ({ tool: /^Bash$/, input: { command } }),
});
