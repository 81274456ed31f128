// Checks that the sandboxes of this home's agents can start, by running a command in one.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { agentSpecSchema, type HostedAgent, isSandboxed } from '../../../home/agents.ts';
import type { Home } from '../../../home/home.ts';
import { testSandbox } from '../../../host/provision/trial.ts';
import { variablesOf } from '../../../host/runtimes/variables.ts';
import { checkChosenDirectories, createResolver } from '../../../host/sandbox/file-access.ts';
import type { PathResolver } from '../../../host/sandbox/paths.ts';
import { type Check, error, type Finding, info } from '../check.ts';
import { getOrSkipCheck, isError, tryCatch } from '../try-catch.ts';

interface SandboxData {
  refused: Array<{ name: string; reason: string }>;
  /** One for each set of the sandbox's programs that agents have on their PATH. */
  probes: Array<{ names: string[]; failure: string | null }>;
  /** The names of the ACP agents without a sandbox. */
  unsandboxed: string[];
}

const PROGRAMS = ['bwrap', 'socat', 'rg'];

const listFormat = new Intl.ListFormat('en-GB');

/** Runs in an empty folder and with none of an agent's settings, so that nothing of a running agent's is touched. */
async function probe(home: Home, PATH: string): Promise<string | null> {
  const cwd = mkdtempSync(join(tmpdir(), 'wilco-doctor-'));
  const settings = { name: 'doctor', cwd, env: { PATH }, respondTo: 'nobody', parallel: 1, sandbox: true };
  const spec = agentSpecSchema.parse({ ...settings, runtime: { type: 'exec', command: 'true' } });
  const result = await tryCatch(() => testSandbox(home, spec));
  rmSync(cwd, { recursive: true, force: true });
  return isError(result) ? result.message : null;
}

/** Agents whose PATHs lead to the same programs share one probe. */
function groupByPrograms(
  agents: HostedAgent[],
  hostPath: string | undefined,
  resolver: PathResolver,
): Array<{ names: string[]; PATH: string }> {
  const groups = new Map<string, { names: string[]; PATH: string }>();
  for (const agent of agents) {
    const all = (variablesOf(agent, hostPath).PATH ?? '').split(delimiter);
    const folders = all.filter((folder) => isAbsolute(folder) && resolver.resolveOwners(folder));
    const key = PROGRAMS.map((program) => folders.find((folder) => existsSync(join(folder, program)))).join();
    const { names = [], PATH = folders.join(delimiter) } = groups.get(key) ?? {};
    groups.set(key, { names: [...names, agent.name], PATH });
  }
  return [...groups.values()];
}

function evaluate({ refused, probes, unsandboxed }: SandboxData): Finding[] {
  const stopping = (agents: string[], finding: Finding): Finding => ({ ...finding, stops: { agents, role: 'cause' } });
  return [
    ...probes.flatMap(({ names, failure }) => {
      if (failure === null) return [];
      const message = `${listFormat.format(names)} cannot work. ${failure}`;
      const fix = `Fix that, then run \`wilco agents restart ${names.length === 1 ? names[0] : 'NAME'}\`. Held work then goes on.`;
      return stopping(names, error('sandbox.start', message, fix));
    }),
    ...refused.map(({ name, reason }) => {
      const fix = `Make that change with \`wilco agents edit ${name}\`. Held work then goes on.`;
      return stopping([name], error('sandbox.directory', `${name} cannot work. ${reason}`, fix));
    }),
    ...unsandboxed.map((name) =>
      info(
        'sandbox.off',
        `${name} has no sandbox, so what its model runs can reach all your files, your keys and your network.`,
        `To confine it, run \`wilco agents edit ${name} --sandbox\`.`,
      ),
    ),
  ];
}

export const sandboxCheck: Check<SandboxData> = {
  name: 'sandbox',
  async gather(context) {
    const { home } = context;
    const agents = await context.agents();
    const sandboxed = agents.filter(isSandboxed);
    const unsandboxed = agents.filter((it) => it.runtime.type === 'acp' && !isSandboxed(it)).map(({ name }) => name);
    const [first] = sandboxed;
    if (!first) return { refused: [], probes: [], unsandboxed };

    const resolver = await getOrSkipCheck(() => createResolver(home, first), "an agent's file is damaged");
    const refused: SandboxData['refused'] = [];
    // The `programs` check reports a directory that is missing.
    for (const agent of sandboxed.filter(({ cwd }) => existsSync(cwd))) {
      const result = await tryCatch(() => checkChosenDirectories(home, agent, resolver));
      if (isError(result)) refused.push({ name: agent.name, reason: result.message });
    }
    const groups = groupByPrograms(sandboxed, (await context.hostEnvironment()).PATH, resolver);
    const probes = await Promise.all(
      groups.map(async ({ names, PATH }) => ({ names, failure: await probe(home, PATH) })),
    );
    return { refused, probes, unsandboxed };
  },
  evaluate,
  summary: ({ probes }) => (probes.length > 0 ? 'a command runs in it' : null),
};
