// Formats an agent's settings as text, for the CLI and the web app.
import type { AgentSettings } from './hosting.ts';
import { MINUTE, SECOND } from './time.ts';

type McpServer = NonNullable<AgentSettings['mcpServers']>[string];

const formatVariables = (variables: Record<string, string>): string[] =>
  Object.entries(variables).map(([name, value]) => `${name}=${value}`);

function formatServer(server: McpServer): string {
  if (server.type === 'stdio') return [...formatVariables(server.env), server.command, ...server.args].join(' ');
  const headers = Object.entries(server.headers).map(([name, value]) => `${name}: ${value}`);
  return `${server.url} (${[server.type, ...headers].join(', ')})`;
}

function formatDailyLimit(limit: AgentSettings['dailyLimit']): string {
  if (!limit) return '';
  return 'turns' in limit ? `${limit.turns} ${limit.turns === 1 ? 'turn' : 'turns'}` : `$${limit.costUsd}`;
}

function formatCheckTimeout({ worktree, check, checkTimeout: ms }: AgentSettings): string {
  if (!worktree || !check || !ms) return '';
  return ms % MINUTE === 0 ? `${ms / MINUTE} min` : `${ms / SECOND} s`;
}

/** What a sandbox opens besides its defaults. Without a sandbox, these settings are kept but do nothing. */
function describeOpenings(settings: AgentSettings): Record<string, string> {
  const { sandbox, readable = [], writable = [], network = [], unixSockets } = settings;
  if (!sandbox) return {};
  return {
    readable: readable.join('\n'),
    writable: writable.join('\n'),
    network: network.join('\n'),
    'Unix sockets': unixSockets ? 'allowed' : '',
  };
}

/** A label and a value for each setting that is set. A list has one item a line. */
export function describeSettings(settings: AgentSettings): Array<[label: string, value: string]> {
  const { preset, runtime, cwd, worktree, env = {}, mcpServers = {} } = settings;
  return Object.entries({
    runtime: preset ?? (runtime ? `--${runtime.type} ${runtime.command}` : 'its own command'),
    model: settings.model ?? '',
    effort: settings.effort ?? '',
    profile: settings.profile ?? '',
    'works in': worktree ? `worktrees of ${cwd}` : cwd,
    'set-up': (worktree && settings.setup) || '',
    check: (worktree && settings.check) || '',
    'check timeout': formatCheckTimeout(settings),
    // A command never asks for approval, so the level would mislead.
    allow: runtime?.type === 'exec' ? '' : (settings.allow ?? ''),
    ...describeOpenings(settings),
    parallel: String(settings.parallel ?? ''),
    'daily limit': formatDailyLimit(settings.dailyLimit),
    variables: formatVariables(env).join('\n'),
    'MCP servers': Object.entries(mcpServers)
      .map(([name, server]) => `${name}: ${formatServer(server)}`)
      .join('\n'),
    instructions: settings.instructions ?? '',
  }).filter(([, value]) => value !== '');
}
