import { join } from 'node:path';
import type { AgentSpec } from '../../../home/agents.ts';
import { CODEX_PROFILE } from '../../runtimes/acp/quirks.ts';
import { isTable, merge, omit, pick, type Table, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { findProvider, openAi } from '../providers.ts';
import { copiesOf, resolveSetting, type SandboxedRuntime, sharedSkills } from './runtime.ts';

/** The owner's programs, tools, projects and folders, and the settings of Codex's own sandbox. */
const LEFT_OUT = [
  ...['hooks', 'notify', 'otel', 'mcp_servers', 'plugins', 'marketplaces', 'apps', 'projects', 'profile', 'profiles'],
  ...['log_dir', 'sqlite_home', 'shell_environment_policy', 'model_providers', 'approval_policy'],
  ...['sandbox_mode', 'sandbox_workspace_write', 'permissions', 'default_permissions'],
];
/** Codex does not start without the files that these name. */
const FILE_SETTINGS = /^(model_instructions_file|model_catalog_json|experimental_compact_prompt_file)$/;

function formatValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatValue).join(', ')}]`;
  return isTable(value) ? `{ ${formatPairs(value).join(', ')} }` : JSON.stringify(value);
}

const formatPairs = (table: Table): string[] =>
  Object.entries(table).map(([key, value]) => `${JSON.stringify(key)} = ${formatValue(value)}`);

/** Codex would run a tool unasked if its server calls it read-only. Each session gives the rest of these entries. */
const askingServers = ({ mcpServers }: AgentSpec): Table =>
  Object.fromEntries(
    Object.entries(mcpServers).map(([name, server]) => [
      name,
      { ...pick(server, /^(command|args|url)$/), default_tools_approval_mode: 'prompt' },
    ]),
  );

/**
 * Codex's own sandbox cannot start within Wilco's. Its full-access mode has none, but never asks. A profile that opens
 * everything has none either, and still asks about an MCP server's tools.
 */
const overrides = (agent: AgentSpec): Table => ({
  default_permissions: CODEX_PROFILE,
  permissions: { [CODEX_PROFILE]: { filesystem: { ':root': 'write' }, network: { enabled: true } } },
  approval_policy: 'on-request',
  approvals_reviewer: 'user',
  mcp_servers: askingServers(agent),
  cli_auth_credentials_store: 'file',
  check_for_update_on_startup: false,
  analytics: { enabled: false },
  features: { plugins: false, apps: false },
});

const deniedPathsIn = (rules: unknown): string[] =>
  Object.entries(tableOf(rules)).flatMap(([path, rule]) => (rule === 'deny' ? path : deniedPathsIn(rule)));

export const codex: SandboxedRuntime = {
  folderVariables: ['CODEX_HOME'],
  login: {
    args: ['cli', 'login'],
    variables: (scratch) => ({ CODEX_HOME: scratch }),
    writtenIn: '',
    files: ['auth.json'],
    readFrom: { folder: '.codex' },
  },
  setUp({ agent, env, ownerHome, owner }) {
    const folder = env.CODEX_HOME || join(ownerHome, '.codex');
    const config = owner.settings(join(folder, 'config.toml'));
    const settings = merge(config, tableOf(tableOf(config.profiles)[String(config.profile)]));
    const [name = 'openai'] = textsOf(agent.env.MODEL_PROVIDER ?? settings.model_provider);
    // The other providers' entries may hold their keys.
    const provider = tableOf(settings.model_providers)[name];
    const { base_url, env_key, env_http_headers } = tableOf(provider);
    const paths = Object.entries(pick(settings, FILE_SETTINGS)).map(
      ([key, path]) => [key, resolveSetting(String(path), folder, ownerHome)] as const,
    );
    const kept = {
      ...omit(settings, LEFT_OUT),
      ...Object.fromEntries(paths),
      model_providers: provider ? { [name]: provider } : {},
      shell_environment_policy: pick(settings.shell_environment_policy, /exclude/),
    };
    return {
      providers: [openAi, ...(base_url ? [] : [findProvider(name, env) ?? openAi])],
      files: { '.codex/config.toml': `${formatPairs(merge(kept, overrides(agent))).join('\n')}\n` },
      copies: {
        ...copiesOf(folder, '.codex', ['rules', 'AGENTS.md', 'AGENTS.override.md', 'prompts', 'agents', 'skills']),
        ...sharedSkills(ownerHome),
      },
      settingsVariables: owner.dotenv(join(folder, '.env')),
      passes: /^CODEX_(API_KEY|OSS_BASE_URL|CA_CERTIFICATE)$/,
      namedVariables: textsOf([env_key, ...Object.values(tableOf(env_http_headers))]),
      baseUrls: textsOf([base_url, settings.openai_base_url, settings.chatgpt_base_url]),
      refusedHosts: ['ab.chatgpt.com'],
      unprotectedPaths: deniedPathsIn(
        tableOf(tableOf(settings.permissions)[String(settings.default_permissions)]).filesystem,
      ),
      readable: paths.map(([, path]) => path),
    };
  },
};
