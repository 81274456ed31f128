// Whether this process was started by one of a host's runtimes, and so must act as that agent and as nobody else.
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname } from 'node:path';
import { WilcoError } from '../protocol/errors.ts';
import { hex64 } from '../protocol/event.ts';
import { SECOND } from '../protocol/time.ts';
import { agentPath, ownerOf, readAgent } from './agents.ts';
import { ancestors, isStill } from './ancestors.ts';
import { readJson } from './files.ts';
import { Home } from './home.ts';
import { type Processes, processesPath, processesSchema } from './processes.ts';

export interface AgentShell {
  home: Home;
  pubkey: string;
  name: string;
  owner: string;
  /** The thread of its turn, or the start of that id, if anything says so. */
  thread: string | undefined;
  /** How it is known to be this agent. */
  source: string;
}

type Member = Processes['members'][number];

const RECORDING_PATIENCE = 10 * SECOND;
const RECORDING_PAUSE = 20;

/** `unrecorded`: it descends from the host, by a runtime so new that the host has yet to list it. */
function findRuntime(home: Home): Member | 'unrecorded' | undefined {
  const record = readJson(processesPath(home), processesSchema);
  if (!record) return undefined;
  const { host, members } = record;
  const line = ancestors();
  // An orphan has forgotten its parent, but not its group.
  const related = line.flatMap(({ pid, group }) =>
    members.filter((member) => member.pid === pid || member.pid === group),
  );
  const descendsFromHost = (): boolean =>
    host !== undefined && line.some(({ parent }) => parent === host.pid) && isStill(host);
  return related.find(isStill) ?? (descendsFromHost() ? 'unrecorded' : undefined);
}

function unknownAgent(home: Home): WilcoError {
  const cause = `This command seems to come from an agent of ${home.dir}, but nothing shows from which`;
  const fix = `An agent runs it from its own shell, in its turn. A person runs the installed \`wilco\`, not the one in ${home.path('bin')}.`;
  return new WilcoError('auth_error', `${cause}, so it acts as nobody. ${fix}`);
}

function awaitRuntime(home: Home): Member | undefined {
  const deadline = performance.now() + RECORDING_PATIENCE;
  while (performance.now() < deadline) {
    const found = findRuntime(home);
    if (found !== 'unrecorded') return found;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RECORDING_PAUSE);
  }
  throw unknownAgent(home);
}

function shellOf(home: Home, pubkey: string | undefined, thread: string | undefined, source: string): AgentShell {
  const agent = pubkey === undefined ? undefined : readAgent(home, pubkey);
  if (!agent) throw unknownAgent(home);
  return {
    home,
    pubkey: agent.key.pubkey,
    name: agent.name,
    owner: ownerOf(agent),
    thread: thread || undefined,
    source,
  };
}

const shellBelow = (home: Home, { agent, thread, pid }: Member, env: NodeJS.ProcessEnv): AgentShell =>
  shellOf(home, agent, thread ?? env.WILCO_THREAD, `its runtime (process ${pid}), through the host`);

/** Ancestors decide. The variable is for where they are out of sight: in a sandbox, or after a daemon's fork. */
function shellIn(home: Home, env: NodeJS.ProcessEnv): AgentShell | undefined {
  const found = findRuntime(home);
  const named = hex64.safeParse(env.WILCO_AGENT_ID).data;
  if (typeof found !== 'object' && named && existsSync(agentPath(home, named))) {
    return shellOf(home, named, env.WILCO_THREAD, 'WILCO_AGENT_ID, through the host');
  }
  const runtime = found === 'unrecorded' ? awaitRuntime(home) : found;
  if (runtime) return shellBelow(home, runtime, env);
  if (env.WILCO_LAUNCHED) throw unknownAgent(home);
  return undefined;
}

/**
 * A runtime has no WILCO_HOME, but another variable names its host's, for where a login shell has reset PATH, and
 * PATH shows where its launcher lies, for where variables are stripped. Another HOME means another home.
 */
function shellByHostHome(env: NodeJS.ProcessEnv): AgentShell | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => basename(folder) === 'bin');
  const dirs = [...(env.WILCO_HOST_HOME ? [env.WILCO_HOST_HOME] : []), ...folders.map(dirname)];
  for (const home of dirs.map((dir) => new Home(dir))) {
    const runtime = existsSync(home.keyPath('host')) ? awaitRuntime(home) : undefined;
    if (runtime && runtime.userHome === env.HOME) return shellBelow(home, runtime, env);
  }
  return undefined;
}

/** It reads only files and the process table, so it works with the host down or frozen. */
export const findAgentShell = (home: Home, env: NodeJS.ProcessEnv = process.env): AgentShell | undefined =>
  (env.WILCO_HOME ? undefined : shellByHostHome(env)) ?? shellIn(home, env);

/** `what` begins the sentence. */
export const notForAgents = ({ name }: AgentShell, what: string): WilcoError =>
  new WilcoError(
    'auth_error',
    `${what} is for a person, and this shell belongs to the agent ${name}, which never acts as its owner. ` +
      'Ask your owner to run it in a terminal of their own.',
  );
