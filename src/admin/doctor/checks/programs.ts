// Checks that each agent of this home could start. It only reads files, and never starts a runtime.
import type { HostedAgent } from '../../../home/agents.ts';
import { runtimeEnvironment } from '../../../host/runtimes/environment.ts';
import { presets } from '../../../host/runtimes/presets.ts';
import { checkDirectory, checkProgram } from '../../../host/runtimes/process/launch-checks.ts';
import { findRepository } from '../../../host/worktrees/repository.ts';
import { type Check, error, type Finding } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

interface LaunchData {
  name: string;
  problem: { type: 'directory' | 'program'; reason: string } | null;
  /** The command that installs the agent's runtime, if the user has to install it. */
  install: string | undefined;
}

async function findLaunchProblem(agent: HostedAgent, env: NodeJS.ProcessEnv): Promise<LaunchData['problem']> {
  const directory = await tryCatch(() => {
    checkDirectory({ ...agent, profile: null });
    // Git is not run, because an agent may have written its configuration.
    if (agent.worktree && !findRepository(agent.cwd))
      throw new Error(`--worktree needs a git repository at ${agent.cwd}.`);
  });
  // Programs are resolved relative to the directory, so stop here if the directory is missing.
  if (isError(directory)) return { type: 'directory', reason: directory.message };
  const needs = agent.preset && presets[agent.preset].needs;
  const program = await tryCatch(() => {
    checkProgram(agent, env);
    if (needs) checkProgram({ cwd: agent.cwd, runtime: { type: 'exec', command: needs.program } }, env);
  });
  return isError(program) ? { type: 'program', reason: program.message } : null;
}

function checkLaunch({ name, problem, install }: LaunchData): Finding[] {
  if (!problem) return [];
  const message = `${name} cannot start. ${problem.reason}`;
  const edit = `wilco agents edit ${name}`;
  if (problem.type === 'directory') return [error('agent.directory', message, `Run \`${edit} --cwd DIR\`.`)];
  const installHint = install ? `Run \`${install}\` if it is not installed. ` : '';
  const fix = `${installHint}Run \`${edit}\` in a shell where the program works, so that the agent uses that shell's PATH.`;
  return [error('agent.program', message, fix)];
}

export const programsCheck: Check<LaunchData[]> = {
  name: 'programs',
  async gather(context) {
    const { home } = context;
    const agents = await context.agents();
    if (agents.length === 0) return null;
    const inherited = await context.hostEnvironment();
    return Promise.all(
      agents.map(async (agent) => ({
        name: agent.name,
        problem: await findLaunchProblem(agent, runtimeEnvironment(home, agent, inherited)),
        install: agent.preset ? presets[agent.preset].needs?.install : undefined,
      })),
    );
  },
  evaluate: (launches) =>
    launches.flatMap((launch) =>
      checkLaunch(launch).map((finding): Finding => ({ ...finding, stops: { agents: [launch.name], role: 'cause' } })),
    ),
  summary: () => "each agent's program and directory exist",
};
