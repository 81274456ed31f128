import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { AgentSpec, HostedAgent } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { quote, SHELL } from './process/shell.ts';
import { type VariableSettings, variablesOf } from './variables.ts';

export const LAUNCHER = 'wilco';

/** These variables hold keys and the database's password. All are removed, so that one added later cannot be missed. */
const HOST_ONLY_VARIABLES = /^(WILCO|BUZZ)_|^NOSTR_PRIVATE_KEY$/;

/** Writes the `wilco` script for runtimes. It runs this installation on this home, and never acts as a person. */
export function writeLauncher(home: Home, bin: string[]): void {
  const path = home.path('bin', LAUNCHER);
  writePrivate(
    path,
    `#!${SHELL}\nWILCO_LAUNCHED=1 WILCO_HOME=${quote(home.dir)} exec ${bin.map(quote).join(' ')} "$@"\n`,
  );
  chmodSync(path, 0o700);
}

/** Wilco's MCP server, for one thread's session. A runtime may start it with only these variables. */
export const mcpServersOf = (home: Home, agent: HostedAgent, thread: string): McpServer[] => [
  {
    name: 'wilco',
    command: home.path('bin', LAUNCHER),
    args: ['mcp'],
    env: [
      { name: 'WILCO_AGENT_ID', value: agent.key.pubkey },
      { name: 'WILCO_THREAD', value: thread },
    ],
  },
];

export function runtimeEnvironment(
  home: Home,
  agent: Pick<AgentSpec, 'name' | 'cwd'> & VariableSettings,
  inherited: NodeJS.ProcessEnv = process.env,
): NodeJS.ProcessEnv {
  const env = {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !HOST_ONLY_VARIABLES.test(name))),
    ...variablesOf(agent, inherited.PATH),
  };
  const PATH = [home.path('bin'), env.PATH || '/usr/bin:/bin'].join(delimiter);
  return { ...env, PATH, PWD: agent.cwd, WILCO_AGENT: agent.name, WILCO_HOST_HOME: home.dir };
}
