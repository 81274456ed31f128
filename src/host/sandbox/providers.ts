// What each runtime needs to reach its model provider from inside a sandbox.
import { type AgentSpec, type PresetName, presetNames } from '../../home/agents.ts';
import { presets } from '../runtimes/presets.ts';

export interface Provider {
  hosts: string[];
  /** The host's variables that the runtime gets. */
  variables: RegExp;
}

const ANTHROPIC = ['api.anthropic.com', 'claude.ai', 'platform.claude.com', 'console.anthropic.com'];
const OPENAI = ['api.openai.com', 'chatgpt.com', 'auth.openai.com'];
const GOOGLE = ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'];
const ANY_PROVIDER: Provider = {
  hosts: [...ANTHROPIC, ...OPENAI, ...GOOGLE, 'openrouter.ai'],
  variables: /^(ANTHROPIC|OPENAI|GEMINI|OPENROUTER|OLLAMA)_/,
};

const providers: Record<PresetName, Provider> = {
  claude: { hosts: ANTHROPIC, variables: /^(ANTHROPIC_|CLAUDE_CODE_OAUTH_TOKEN$)/ },
  codex: { hosts: OPENAI, variables: /^(OPENAI_|CODEX_API_KEY$)/ },
  gemini: { hosts: GOOGLE, variables: /^(GEMINI_(API_KEY|MODEL)|GOOGLE_(API_KEY|GEMINI_BASE_URL|CLOUD_PROJECT))$/ },
  opencode: ANY_PROVIDER,
  goose: ANY_PROVIDER,
  pi: ANY_PROVIDER,
  hermes: ANY_PROVIDER,
};

/** An `--acp` command that runs a preset's program needs all that the preset needs. */
export function knownRuntimeOf({ preset, runtime }: Pick<AgentSpec, 'preset' | 'runtime'>): PresetName | undefined {
  if (preset || runtime.type !== 'acp') return preset ?? undefined;
  const words = runtime.command.split(/[\s'"]+/).map((word) => word.split('/').at(-1)?.split('@')[0]);
  return presetNames.find((name) => words.includes(presets[name].program));
}

export function providerOf(agent: Pick<AgentSpec, 'preset' | 'runtime'>): Provider | undefined {
  const name = knownRuntimeOf(agent);
  return name && providers[name];
}
