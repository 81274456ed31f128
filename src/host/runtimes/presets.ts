// The runtimes that Wilco knows by name.
import { type AgentSpec, type PresetName, presetNames } from '../../home/agents.ts';

export interface Preset {
  title: string;
  /** The ACP server, and its arguments. */
  program: string;
  args: string[];
  /** The npm package that provides `program`, if that is an adapter. Wilco installs it when it is missing. */
  adapter?: { name: string; version: string };
  /** The program that the user must install, and how. Not set for an adapter that bundles its own. */
  needs?: { program: string; install: string; oldest?: { version: string; node: string } };
  /** The command that logs the runtime in. */
  login: string;
  /** Variables that the runtime needs, for example to make it ask before it acts so that `--allow` has an effect. */
  env?: Record<string, string>;
  /** The variable that sets the model. Without one, the model is set in each session. */
  modelVariable?: string;
  /** A warning for the owner who adds the runtime. */
  warning?: string;
}

export const presets: Record<PresetName, Preset> = {
  claude: {
    title: 'Claude Code',
    program: 'claude-agent-acp',
    args: [],
    adapter: { name: '@agentclientprotocol/claude-agent-acp', version: '0.101.0' },
    login: 'claude auth login',
    modelVariable: 'ANTHROPIC_MODEL',
    // Without a terminal, Claude leaves out the tools with which it keeps a plan.
    env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' },
  },
  codex: {
    title: 'Codex',
    program: 'codex-acp',
    args: [],
    adapter: { name: '@agentclientprotocol/codex-acp', version: '2.13.0' },
    login: 'codex login',
    // Otherwise the MCP server that `wilco setup` configures for chats would replace each session's own, and each turn
    // would be followed by a paid call to the model, to guess what the user will type next.
    env: {
      DISABLE_MCP_CONFIG_FILTERING: 'true',
      CODEX_ACP_PROMPT_SUGGESTIONS: 'false',
      // A login shell would reset PATH, and lose `wilco`.
      CODEX_CONFIG: JSON.stringify({ allow_login_shell: false }),
    },
  },
  gemini: {
    title: 'Gemini CLI',
    program: 'gemini',
    args: ['--acp'],
    needs: { program: 'gemini', install: 'npm install --global @google/gemini-cli' },
    login: 'gemini',
    modelVariable: 'GEMINI_MODEL',
  },
  opencode: {
    title: 'OpenCode',
    program: 'opencode',
    args: ['acp'],
    needs: { program: 'opencode', install: 'npm install --global opencode-ai' },
    login: 'opencode auth login',
  },
  goose: {
    title: 'Goose',
    program: 'goose',
    args: ['acp'],
    needs: { program: 'goose', install: 'brew install block-goose-cli' },
    login: 'goose configure',
    env: { GOOSE_MODE: 'approve' },
    modelVariable: 'GOOSE_MODEL',
  },
  pi: {
    title: 'Pi',
    program: 'pi-acp',
    args: [],
    adapter: { name: 'pi-acp', version: '0.0.34' },
    needs: {
      program: 'pi',
      install: 'npm install --global @earendil-works/pi-coding-agent',
      // The adapter hangs on an older Pi, which is what npm installs on an older Node.
      oldest: { version: '0.81.0', node: '22.19.0' },
    },
    login: 'pi',
    warning:
      "Pi never asks for permission, so --allow does not limit it. It has Wilco's commands in its shell, but not as tools.",
  },
  hermes: {
    title: 'Hermes',
    program: 'hermes',
    args: ['acp'],
    needs: { program: 'hermes', install: 'curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash' },
    login: 'hermes model',
    warning:
      "Hermes asks only about edits and the commands that it thinks dangerous, so --allow does not limit its other commands or its MCP servers' tools.",
  },
};

/** The packages and programs that `npx` or an older release knows a preset's program by. */
const OTHER_NAMES: Record<string, PresetName> = {
  'claude-code-acp': 'claude',
  'gemini-cli': 'gemini',
  'opencode-ai': 'opencode',
  'hermes-acp': 'hermes',
};

export type RuntimeChoice = Pick<AgentSpec, 'preset'> & Partial<Pick<AgentSpec, 'runtime'>>;

/** An `--acp` command that runs a preset's program needs all that the preset needs. */
export function knownRuntimeOf({ preset, runtime }: RuntimeChoice): PresetName | undefined {
  if (preset || runtime?.type !== 'acp') return preset ?? undefined;
  // What follows an option may be its value, as in `--provider gemini`.
  const [start = ''] = runtime.command.split(/\s--(?!yes\b)/);
  const words = start.split(/[\s'"]+/).map((word) => word.split('/').at(-1)?.split('@')[0] ?? '');
  return presetNames.find((name) => words.some((it) => it === presets[name].program || OTHER_NAMES[it] === name));
}

/** What the owner does about an agent that is not logged in. */
export const loginAdvice = (agent: RuntimeChoice & Pick<AgentSpec, 'name'>): string =>
  knownRuntimeOf(agent) ? `run \`wilco agents login ${agent.name}\`` : 'log its runtime in';
