// Where each harness keeps its settings, and what Wilco puts there.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Harness } from '../../protocol/terminal-chats.ts';
import { type Entry, hooks, listed, type Program, server } from './entries.ts';

export interface SettingsFile {
  path: string;
  entries: Entry[];
}

interface Layout {
  /** The folder of the user's own settings. */
  folder(env: NodeJS.ProcessEnv): string;
  /** The user's files, or those of the project at `root`. */
  files(wilco: Program, env: NodeJS.ProcessEnv, root?: string): SettingsFile[];
  /** What is left for the user to do. */
  next: string[];
}

const userHome = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

const TURN = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PermissionRequest', 'Stop'];
/** In seconds. The hook gives up by itself long before. */
const TIMEOUT = 10;
/** 23 days. In milliseconds it must fit the 31 bits of a timer. */
const WAITER_TIMEOUT = 2_000_000;

const claude: Layout = {
  folder: (env) => env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'),
  files: (wilco, env, root) => [
    {
      path: join(root ? join(root, '.claude') : claude.folder(env), 'settings.json'),
      entries: [
        ...hooks(wilco, [...TURN, 'PostToolUseFailure', 'Notification', 'StopFailure', 'SessionEnd'], {
          timeout: TIMEOUT,
        }),
        ...hooks(wilco, ['SessionStart', 'Stop', 'StopFailure'], { timeout: WAITER_TIMEOUT, asyncRewake: true }),
        listed('permission for the tools', ['permissions', 'allow'], 'mcp__wilco'),
        ...(root ? [listed('approval of the MCP server', ['enabledMcpjsonServers'], 'wilco')] : []),
      ],
    },
    {
      path: root ? join(root, '.mcp.json') : join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json'),
      // Or its first turn, which may be a wake, begins before the tools are there.
      entries: [server(wilco, 'mcpServers', { alwaysLoad: true })],
    },
  ],
  next: [],
};

const codex: Layout = {
  folder: (env) => env.CODEX_HOME || join(userHome(env), '.codex'),
  files(wilco, env, root) {
    const folder = root ? join(root, '.codex') : codex.folder(env);
    return [
      {
        path: join(folder, 'hooks.json'),
        // Codex allows these two no more than three seconds.
        entries: [
          ...hooks(wilco, TURN, { timeout: TIMEOUT }),
          ...hooks(wilco, ['Interrupt', 'SessionEnd'], { timeout: 3 }),
        ],
      },
      {
        path: join(folder, 'config.toml'),
        entries: [server(wilco, 'mcp_servers', { default_tools_approval_mode: 'approve' })],
      },
    ];
  },
  next: ['Codex runs no hook that is new or changed until you trust it: do so when it asks at launch, or in /hooks.'],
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

const gemini: Layout = {
  folder: (env) => join(env.GEMINI_CLI_HOME || userHome(env), '.gemini'),
  files: (wilco, env, root) => [
    {
      path: join(root ? join(root, '.gemini') : gemini.folder(env), 'settings.json'),
      entries: [
        // It shows a hook's name, or else its command, while that runs.
        ...hooks(wilco, GEMINI_EVENTS, { name: 'wilco', timeout: TIMEOUT * 1000 }),
        server(wilco, 'mcpServers', { trust: true }),
      ],
    },
  ],
  next: ['Gemini CLI starts MCP servers only in a folder that you have told it to trust.'],
};

export const harnesses: Record<Harness, Layout> = { claude, codex, gemini };
