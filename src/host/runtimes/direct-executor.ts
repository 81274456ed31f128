import { homedir } from 'node:os';
import type { AgentSpec } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { Executor } from '../core/executor.ts';
import { LAUNCHER, launchEnvironment } from './environment.ts';
import { SHELL } from './process/shell.ts';

/** Runs an agent's commands with no sandbox, as the host's user. */
export const createDirectExecutor = (home: Home, agent: AgentSpec): Executor => ({
  cwd: agent.cwd,
  userHome: agent.env.HOME ?? homedir(),
  launcher: home.path('bin', LAUNCHER),
  open: async () => undefined,
  prepare: async (command, { cwd, variables }) => ({
    file: SHELL,
    args: ['-c', command],
    cwd,
    env: { ...launchEnvironment(home, { ...agent, cwd }), ...variables },
  }),
  close: async () => undefined,
});
