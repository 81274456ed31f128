// The variables, and the files under HOME, that point a runtime at the stand-in and turn its retries off.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const claudeVariables = (url: string) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: 'dummy',
  CLAUDE_CODE_MAX_RETRIES: '0',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
});

const codexConfig = (url: string) => `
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

export const codexSettings = (url: string) => ({
  env: { OPENAI_API_KEY: 'dummy' },
  files: { '.codex/config.toml': codexConfig(url) },
});

const geminiConfig = {
  security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
  general: { maxAttempts: 1, enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
};

export const geminiSettings = (url: string) => ({
  env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
  files: { '.gemini/settings.json': JSON.stringify(geminiConfig) },
});

/** The stand-in refuses to be a proxy, which keeps telemetry and updates on this machine. */
export const offlineEnv = (dir: string, url: string) => ({ TMPDIR: dir, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' });

export function writeFiles(dir: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
}
