import { describeRuntime } from './cases.ts';
import { geminiSettings } from './settings.ts';

describeRuntime('gemini', {
  model: { chosen: 'gemini-2.5-pro', asked: 'gemini-2.5-pro' },
  settings: geminiSettings,
  write: (file_path, content) => ({ tool: /^write_file$/, input: { file_path, content } }),
  shell: (command) => ({ tool: /^run_shell_command$/, input: { command } }),
});
