import { describeRuntime } from './cases.ts';
import { geminiSettings } from './settings.ts';

describeRuntime('gemini', {
  model: { chosen: 'gemini-2.5-pro', asked: 'gemini-2.5-pro' },
  settings(url) {
    const { env, files } = geminiSettings(url);
    const rule =
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch forbidden"\ndecision = "deny"\npriority = 100\n';
    return { env, files: { ...files, '.gemini/policies/mine.toml': rule } };
  },
  instructions: '.gemini/GEMINI.md',
  readsOnlyItsDirectory: true,
  read: (file_path) => ({ tool: /^read_file$/, input: { file_path } }),
  write: (file_path, content) => ({ tool: /^write_file$/, input: { file_path, content } }),
  shell: (command) => ({ tool: /^run_shell_command$/, input: { command } }),
});
