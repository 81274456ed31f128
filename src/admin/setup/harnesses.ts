// Where each harness keeps its settings, and what Wilco puts there.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Harness } from '../../protocol/terminal-chats.ts';
import { hookItems, listItem, mcpServerItem, type SetupItem, type WilcoCommand } from './items.ts';

export interface SettingsFile {
  path: string;
  items: SetupItem[];
}

interface HarnessLayout {
  /** The folder of the user's own settings. */
  folder(env: NodeJS.ProcessEnv): string;
  /** The user's files, or those of the project at `root`. */
  files(wilco: WilcoCommand, env: NodeJS.ProcessEnv, root?: string): SettingsFile[];
  /** The steps that the user still has to take. */
  next: string[];
}

const userHome = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

const COMMON_EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PermissionRequest', 'Stop'];
/** The hook gives up by itself long before this. */
const HOOK_TIMEOUT_SECONDS = 10;
/** 23 days. In milliseconds, the value must fit in a timer's 31 bits. */
const WAITER_TIMEOUT_SECONDS = 2_000_000;

const claude: HarnessLayout = {
  folder: (env) => env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'),
  files: (wilco, env, root) => [
    {
      path: join(root ? join(root, '.claude') : claude.folder(env), 'settings.json'),
      items: [
        ...hookItems(wilco, [...COMMON_EVENTS, 'PostToolUseFailure', 'Notification', 'StopFailure', 'SessionEnd'], {
          timeout: HOOK_TIMEOUT_SECONDS,
        }),
        ...hookItems(wilco, ['SessionStart', 'Stop', 'StopFailure'], {
          timeout: WAITER_TIMEOUT_SECONDS,
          asyncRewake: true,
        }),
        listItem('permission for the tools', ['permissions', 'allow'], 'mcp__wilco'),
        ...(root ? [listItem('approval of the MCP server', ['enabledMcpjsonServers'], 'wilco')] : []),
      ],
    },
    {
      path: root ? join(root, '.mcp.json') : join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json'),
      // Otherwise the chat's first turn, which may be a wake-up, would begin before the tools are loaded.
      items: [mcpServerItem(wilco, 'mcpServers', { alwaysLoad: true })],
    },
  ],
  next: [],
};

const codex: HarnessLayout = {
  folder: (env) => env.CODEX_HOME || join(userHome(env), '.codex'),
  files(wilco, env, root) {
    const folder = root ? join(root, '.codex') : codex.folder(env);
    return [
      {
        path: join(folder, 'hooks.json'),
        // Codex allows Interrupt and SessionEnd hooks at most three seconds.
        items: [
          ...hookItems(wilco, COMMON_EVENTS, { timeout: HOOK_TIMEOUT_SECONDS }),
          ...hookItems(wilco, ['Interrupt', 'SessionEnd'], { timeout: 3 }),
        ],
      },
      {
        path: join(folder, 'config.toml'),
        items: [mcpServerItem(wilco, 'mcp_servers', { default_tools_approval_mode: 'approve' })],
      },
    ];
  },
  next: [
    'Codex does not run a new or changed hook until you trust it. Trust the hooks when Codex asks at launch, or in /hooks.',
  ],
};

const GEMINI_EVENTS = [
  'SessionStart',
  'BeforeAgent',
  'BeforeTool',
  'AfterTool',
  'Notification',
  'AfterAgent',
  'SessionEnd',
];

const gemini: HarnessLayout = {
  folder: (env) => join(env.GEMINI_CLI_HOME || userHome(env), '.gemini'),
  files: (wilco, env, root) => [
    {
      path: join(root ? join(root, '.gemini') : gemini.folder(env), 'settings.json'),
      items: [
        // While a hook runs, Gemini CLI shows the hook's name, or its command if it has no name.
        ...hookItems(wilco, GEMINI_EVENTS, { name: 'wilco', timeout: HOOK_TIMEOUT_SECONDS * 1000 }),
        mcpServerItem(wilco, 'mcpServers', { trust: true }),
      ],
    },
  ],
  next: ['Gemini CLI starts MCP servers only in a folder that you have told it to trust.'],
};

export const harnessLayouts: Record<Harness, HarnessLayout> = { claude, codex, gemini };
