// Checks that each agent of this home could start. It only reads files, and never starts a runtime.
import type { HostedAgent } from '../../../home/agents.ts';
import type { Home } from '../../../home/home.ts';
import { readHostPath } from '../../../home/host-path.ts';
import { runtimeEnvironment } from '../../../host/runtimes/environment.ts';
import { presets } from '../../../host/runtimes/presets.ts';
import { checkDirectory, checkProgram } from '../../../host/runtimes/process/launch-checks.ts';
import { trustedPathOf } from '../../../host/sandbox/file-access.ts';
import { checkRepository } from '../../../host/worktrees/check.ts';
import { type Check, error, type Finding } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

interface LaunchData {
  name: string;
  problem: { type: 'directory' | 'program'; reason: string } | null;
  /** The command that installs the agent's runtime, if the user has to install it. */
  install: string | undefined;
}

async function findLaunchProblem(
  home: Home,
  agent: HostedAgent,
  env: NodeJS.ProcessEnv,
): Promise<LaunchData['problem']> {
  const directory = await tryCatch(async () => {
    checkDirectory({ ...agent, profile: null });
    if (agent.worktree) await checkRepository(agent, trustedPathOf(home, agent));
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
    const { home, installation } = context;
    const agents = await context.agents();
    if (agents.length === 0) return null;
    // A host that runs as a service may have a far shorter PATH than this shell.
    const PATH = (await context.pidOf('host')) === null ? undefined : readHostPath(home);
    const inherited = { ...(installation.env ?? process.env), ...(PATH !== undefined && { PATH }) };
    return Promise.all(
      agents.map(async (agent) => ({
        name: agent.name,
        problem: await findLaunchProblem(home, agent, runtimeEnvironment(home, agent, inherited)),
        install: agent.preset ? presets[agent.preset].needs?.install : undefined,
      })),
    );
  },
  evaluate: (launches) =>
    launches.flatMap((launch) =>
      checkLaunch(launch).map((finding): Finding => ({ ...finding, stops: { agent: launch.name, role: 'cause' } })),
    ),
  summary: () => "each agent's program and directory exist",
};
