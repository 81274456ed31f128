import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { AgentSpec, HostedAgent } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { quote, SHELL } from './process/shell.ts';
import { type VariableSettings, variablesOf } from './variables.ts';

export const LAUNCHER = 'wilco';

/** Keys and the database's password come in these. All go, so that a variable added later cannot be forgotten. */
const HOSTS_OWN = /^(WILCO|BUZZ)_|^NOSTR_PRIVATE_KEY$/;

/** Writes the script by which `wilco`, in a runtime, is this very wilco on this home, and never acts as a person. */
export function writeLauncher(home: Home, bin: string[]): void {
  const path = home.path('bin', LAUNCHER);
  writePrivate(
    path,
    `#!${SHELL}\nWILCO_LAUNCHED=1 WILCO_HOME=${quote(home.dir)} exec ${bin.map(quote).join(' ')} "$@"\n`,
  );
  chmodSync(path, 0o700);
}

/** Wilco's tools, for the session of one thread. A runtime may start them with no variables but these. */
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

export function environmentOf(
  home: Home,
  agent: Pick<AgentSpec, 'name' | 'cwd'> & VariableSettings,
  inherited: NodeJS.ProcessEnv = process.env,
): NodeJS.ProcessEnv {
  const env = {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !HOSTS_OWN.test(name))),
    ...variablesOf(agent, inherited.PATH),
  };
  const PATH = [home.path('bin'), env.PATH || '/usr/bin:/bin'].join(delimiter);
  return { ...env, PATH, PWD: agent.cwd, WILCO_AGENT: agent.name, WILCO_HOST_HOME: home.dir };
}
