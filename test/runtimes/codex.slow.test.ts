import { describeRuntime } from './cases.ts';
import { codexSettings } from './settings.ts';

describeRuntime('codex', {
  model: { chosen: 'gpt-5.5', asked: 'gpt-5.5' },
  settings: codexSettings,
  write(path, content) {
    const patch = ['*** Begin Patch', `*** Add File: ${path}`, `+${content}`, '*** End Patch'].join('\n');
    return { tool: /^exec_command$/, input: { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` } };
  },
  hasWorkdir: true,
  shell: (cmd, workdir) => ({
    tool: /^exec_command$/,
    input: { cmd, workdir, sandbox_permissions: 'require_escalated', justification: 'It writes outside the project.' },
  }),
});
