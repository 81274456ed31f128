import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { AgentSpec, HostedAgent, McpServerSpec } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { openCodePermission } from './opencode-rules.ts';
import { knownRuntimeOf } from './presets.ts';
import { quote, SHELL } from './process/shell.ts';
import { type VariableSettings, variablesOf } from './variables.ts';

export const LAUNCHER = 'wilco';

/** These hold keys, the database's password and GitHub's token. All of Wilco's go, so that a new one cannot be missed. */
const HOST_ONLY_VARIABLES = /^(WILCO|BUZZ)_|^NOSTR_PRIVATE_KEY$|^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/;

/** Writes the `wilco` script for runtimes. It runs this installation on this home, and never acts as a person. */
export function writeLauncher(home: Home, bin: string[]): void {
  const path = home.path('bin', LAUNCHER);
  writePrivate(
    path,
    `#!${SHELL}\nWILCO_LAUNCHED=1 WILCO_HOME=${quote(home.dir)} exec ${bin.map(quote).join(' ')} "$@"\n`,
  );
  chmodSync(path, 0o700);
}

const toPairs = (variables: Record<string, string>): Array<{ name: string; value: string }> =>
  Object.entries(variables).map(([name, value]) => ({ name, value }));

function toAcpServer(name: string, server: McpServerSpec): McpServer {
  if (server.type !== 'stdio') return { name, type: server.type, url: server.url, headers: toPairs(server.headers) };
  const { command, args, cwd } = server;
  const env = toPairs(server.env);
  // ACP cannot say which directory a server starts in.
  return cwd
    ? { name, env, command: SHELL, args: ['-c', 'cd "$0" && exec "$@"', cwd, command, ...args] }
    : { name, env, command, args };
}

/** The MCP servers of one thread's session: Wilco's, then the owner's. A runtime may pass them no other variables. */
export const mcpServersOf = (launcher: string, agent: HostedAgent, thread: string): McpServer[] => [
  {
    name: 'wilco',
    command: launcher,
    args: ['mcp'],
    env: toPairs({ WILCO_AGENT_ID: agent.key.pubkey, WILCO_THREAD: thread }),
  },
  ...Object.entries(agent.mcpServers).map(([name, server]) => toAcpServer(name, server)),
];

type EnvironmentSettings = Pick<AgentSpec, 'name' | 'cwd'> & Partial<Pick<AgentSpec, 'mcpServers'>> & VariableSettings;

export function runtimeEnvironment(
  home: Home,
  agent: EnvironmentSettings,
  inherited: NodeJS.ProcessEnv = process.env,
): NodeJS.ProcessEnv {
  const env = {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !HOST_ONLY_VARIABLES.test(name))),
    ...variablesOf(agent, inherited.PATH),
  };
  const PATH = [home.path('bin'), env.PATH || '/usr/bin:/bin'].join(delimiter);
  return { ...env, PATH, PWD: agent.cwd, WILCO_AGENT: agent.name, WILCO_HOST_HOME: home.dir };
}

/** As `runtimeEnvironment`, with what depends on the owner's settings for the runtime. Throws if those cannot be read. */
export function launchEnvironment(home: Home, agent: EnvironmentSettings): NodeJS.ProcessEnv {
  const env = runtimeEnvironment(home, agent);
  return knownRuntimeOf(agent) === 'opencode' ? { ...env, OPENCODE_PERMISSION: openCodePermission(agent, env) } : env;
}
