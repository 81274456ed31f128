import { describeRuntime } from './cases.ts';

const settings = {
  security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
  general: { maxAttempts: 1, enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
};

describeRuntime('gemini', {
  model: { chosen: 'gemini-2.5-pro', asked: 'gemini-2.5-pro' },
  settings: (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
    files: { '.gemini/settings.json': JSON.stringify(settings) },
  }),
  write: (file_path, content) => ({ tool: /^write_file$/, input: { file_path, content } }),
  shell: (command) => ({ tool: /^run_shell_command$/, input: { command } }),
});
