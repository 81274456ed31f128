import { join } from 'node:path';
import { omit, type Table, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { anthropic, azure, bedrock, vertex } from '../providers.ts';
import { withImports } from './imports.ts';
import { copiesOf, isOn, type SandboxedRuntime } from './runtime.ts';

/** What runs the owner's programs, adds tools, or starts a sandbox within the sandbox. */
const LEFT_OUT = [
  ...['hooks', 'statusLine', 'fileSuggestion', 'otelHeadersHelper', 'env', 'sandbox', 'autoMemoryDirectory'],
  ...['enabledPlugins', 'extraKnownMarketplaces', 'mcpServers', 'enabledMcpjsonServers', 'enableAllProjectMcpServers'],
];
const OWN_KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
const VARIABLES =
  /^(CLAUDE_CODE_(OAUTH_TOKEN$|SUBAGENT_MODEL$|EFFORT_LEVEL$|USE_|SKIP_|MAX_|DISABLE_)|(MAX_THINKING_TOKENS|API_TIMEOUT_MS|ENABLE_TOOL_SEARCH|DISABLE_PROMPT_CACHING|BASH_\w+_TIMEOUT_MS)$)/;

/** In the sandbox `~` is another folder, so a rule names the owner's in full, which Claude writes with two slashes. */
function restrictionsOf(permissions: unknown, ownerHome: string): Table {
  const anchor = (rule: string): string => rule.replace(/(?<=^(?:Read|Edit|Write)\()~(?=\/)/, () => `/${ownerHome}`);
  const { deny, ask } = tableOf(permissions);
  return { deny: textsOf(deny).map(anchor), ask: textsOf(ask).map(anchor) };
}

const warnOfKeyHelper = (name: string): string =>
  `Claude's apiKeyHelper runs in the sandbox, without your home or your keychain. If it needs those, run \`wilco agents login ${name}\`, or pass --env ANTHROPIC_API_KEY=KEY.`;

export const claude: SandboxedRuntime = {
  folderVariables: ['CLAUDE_CONFIG_DIR'],
  login: {
    args: ['--cli', 'auth', 'login'],
    variables: (scratch) => ({ CLAUDE_CONFIG_DIR: scratch, CLAUDE_SECURESTORAGE_CONFIG_DIR: scratch }),
    writtenIn: '',
    files: ['.credentials.json'],
    // Claude would replace a link.
    readFrom: { variable: 'CLAUDE_SECURESTORAGE_CONFIG_DIR' },
  },
  setUp(context) {
    const { agent, ownerHome, owner } = context;
    const folder = context.env.CLAUDE_CONFIG_DIR || join(ownerHome, '.claude');
    const settings = owner.settings(join(folder, 'settings.json'));
    const settingsVariables = Object.fromEntries(
      Object.entries(tableOf(settings.env)).map(([name, value]) => [name, String(value)]),
    );
    const env = { ...context.env, ...settingsVariables, ...agent.env };
    const clouds = Object.entries({ BEDROCK: bedrock, VERTEX: vertex, FOUNDRY: azure }).flatMap(([name, provider]) =>
      isOn(env[`CLAUDE_CODE_USE_${name}`]) ? provider(env) : [],
    );
    const permissions = restrictionsOf(settings.permissions, ownerHome);
    const { denyRead, denyWrite } = tableOf(tableOf(settings.sandbox).filesystem);
    // Claude prefers the helper to a login, also when the helper fails.
    const hasOwnKey = context.isLoggedIn || OWN_KEYS.some((name) => agent.env[name]);
    const kept = omit(settings, hasOwnKey ? [...LEFT_OUT, 'apiKeyHelper'] : LEFT_OUT);
    const instructions = withImports(context, copiesOf(folder, '.claude', ['CLAUDE.md']));
    return {
      providers: [anthropic, ...clouds],
      files: { '.claude/settings.json': JSON.stringify({ ...kept, permissions }) },
      copies: {
        ...instructions.copies,
        ...copiesOf(folder, '.claude', ['rules', 'commands', 'agents', 'output-styles', 'skills']),
      },
      settingsVariables,
      passes: VARIABLES,
      variables: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', ENABLE_CLAUDEAI_MCP_SERVERS: 'false' },
      refusedHosts: ['statsig.anthropic.com', 'downloads.claude.ai'],
      readable: instructions.readable,
      unprotectedPaths: [denyRead, denyWrite].flatMap(textsOf),
      hasKey: Boolean(kept.apiKeyHelper),
      warnings: kept.apiKeyHelper ? [warnOfKeyHelper(agent.name)] : [],
    };
  },
};
