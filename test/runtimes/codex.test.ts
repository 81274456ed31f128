import { describeRuntime } from './cases.ts';

const config = (url: string) => `
model = "gpt-5.4"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;

describeRuntime('codex', {
  model: { chosen: 'gpt-5.5', asked: 'gpt-5.5' },
  settings: (url) => ({ env: { OPENAI_API_KEY: 'dummy' }, files: { '.codex/config.toml': config(url) } }),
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
