// Refuses the settings that a runtime cannot honour, where that is known without starting it.
import type { AgentSpec, PresetName } from '../../home/agents.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { knownRuntimeOf, presets } from '../runtimes/presets.ts';
import { findProgram } from '../runtimes/process/launch-checks.ts';
import { quote } from '../runtimes/process/shell.ts';

type Setting = 'allow' | 'effort' | 'mcpServers' | 'dailyLimit' | 'profile';
type Settings = Pick<AgentSpec, Setting | 'preset' | 'sandbox'> & Partial<Pick<AgentSpec, 'runtime'>>;

/** ACP's handshake does not say whether a runtime reports what a turn cost. */
const REPORTS_COST: Record<PresetName, boolean> = {
  claude: true,
  codex: false,
  gemini: false,
  opencode: true,
  goose: true,
  pi: false,
  hermes: false,
};

/** What a runtime does without asking, whatever `--allow` is. */
function findUnaskedWork(settings: Settings): string | undefined {
  switch (knownRuntimeOf(settings)) {
    case 'pi':
      return 'Pi never asks for permission';
    case 'hermes':
      return 'Hermes runs most commands without asking';
    case 'codex':
      // It asks only to leave its own sandbox, which cannot start within Wilco's.
      return settings.sandbox === false ? undefined : 'In the sandbox, Codex edits and runs commands without asking';
    default:
      return undefined;
  }
}

/** The settings that would have no effect, each with the reason and the fix. */
export function findIgnoredSettings(settings: Settings): Array<{ setting: Setting; problem: string }> {
  const { preset, runtime, allow, effort, mcpServers, dailyLimit, profile } = settings;
  const isExec = !preset && runtime?.type === 'exec';
  const title = preset ? presets[preset].title : 'An --exec command';
  const limitsCost = dailyLimit !== null && 'costUsd' in dailyLimit;
  const unasked = allow === 'ask' ? findUnaskedWork(settings) : undefined;
  const checks: Array<[Setting, boolean, string]> = [
    [
      'allow',
      unasked !== undefined,
      `${unasked}, so --allow ask would not hold. Choose another runtime, or --allow edits.`,
    ],
    ['effort', isExec && effort !== null, `${title} has no levels of effort. Go without: --effort "".`],
    [
      'mcpServers',
      (isExec || preset === 'pi') && Object.keys(mcpServers).length > 0,
      `${title} cannot be given MCP servers. Choose another runtime, or go without: --mcp "".`,
    ],
    [
      'dailyLimit',
      limitsCost && (preset ? !REPORTS_COST[preset] : isExec),
      `${title} reports no cost, so a limit in dollars would limit nothing. Limit its turns instead: --daily-limit 40.`,
    ],
    [
      'profile',
      profile !== null && preset !== null && preset !== 'hermes',
      `${title} cannot use a Hermes profile. Go without: --profile "".`,
    ],
  ];
  return checks.flatMap(([setting, isIgnored, problem]) => (isIgnored ? [{ setting, problem }] : []));
}

export function checkMcpPrograms({ mcpServers, cwd }: AgentSpec, env: NodeJS.ProcessEnv): void {
  for (const [name, server] of Object.entries(mcpServers)) {
    if (server.type !== 'stdio' || findProgram(quote(server.command), cwd, { ...env, ...server.env })) continue;
    const cause = `The MCP server ${name} needs the program ${server.command}, which is missing or cannot be run.`;
    throw new WilcoError('user_error', `${cause} Install it, or give its full path in the --mcp file.`);
  }
}
