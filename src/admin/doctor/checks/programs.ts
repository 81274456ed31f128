// Whether each agent of this home could start. It reads only files, and runs no runtime.
import type { HostedAgent } from '../../../home/agents.ts';
import { readHostPath } from '../../../home/host-path.ts';
import { environmentOf } from '../../../host/runtimes/environment.ts';
import { presets } from '../../../host/runtimes/presets.ts';
import { checkDirectory, checkProgram } from '../../../host/runtimes/process/launch-checks.ts';
import { checkRepository } from '../../../host/worktrees/worktrees.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error, type Finding } from '../check.ts';

interface Launch {
  name: string;
  fault: { of: 'directory' | 'program'; why: string } | null;
  /** The command that installs its runtime, where that is up to the user. */
  install: string | undefined;
}

async function faultOf(agent: HostedAgent, env: NodeJS.ProcessEnv): Promise<Launch['fault']> {
  const directory = await attempt(async () => {
    checkDirectory({ ...agent, profile: null });
    if (agent.worktree) await checkRepository(agent);
  });
  // Programs are looked for from the directory.
  if (failed(directory)) return { of: 'directory', why: directory.message };
  const needs = agent.preset && presets[agent.preset].needs;
  const program = await attempt(() => {
    checkProgram(agent, env);
    if (needs) checkProgram({ cwd: agent.cwd, runtime: { type: 'exec', command: needs.program } }, env);
  });
  return failed(program) ? { of: 'program', why: program.message } : null;
}

function judgeOne({ name, fault, install }: Launch): Finding[] {
  if (!fault) return [];
  const message = `${name} cannot start. ${fault.why}`;
  const edit = `wilco agents edit ${name}`;
  if (fault.of === 'directory') return [error('agent.directory', message, `Run \`${edit} --cwd DIR\`.`)];
  const first = install ? `Run \`${install}\` if it is not installed. ` : '';
  const fix = `${first}In a shell where the program runs, \`${edit}\` takes up that shell's PATH.`;
  return [error('agent.program', message, fix)];
}

export const programs: Check<Launch[]> = {
  name: 'programs',
  async gather(scene) {
    const { home, place } = scene;
    const agents = await scene.agents();
    if (agents.length === 0) return null;
    // A host that runs as a service may have a far shorter PATH than this shell.
    const PATH = (await scene.pidOf('host')) === null ? undefined : readHostPath(home);
    const inherited = { ...(place.env ?? process.env), ...(PATH !== undefined && { PATH }) };
    return Promise.all(
      agents.map(async (agent) => ({
        name: agent.name,
        fault: await faultOf(agent, environmentOf(home, agent, inherited)),
        install: agent.preset ? presets[agent.preset].needs?.install : undefined,
      })),
    );
  },
  judge: (launches) =>
    launches.flatMap((launch) =>
      judgeOne(launch).map((finding): Finding => ({ ...finding, stops: { agent: launch.name, is: 'cause' } })),
    ),
  summary: () => "each agent's program and directory is there",
};
