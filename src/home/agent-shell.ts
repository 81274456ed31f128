// Detects whether one of a host's runtimes started this process, which must then act only as that agent.

import { existsSync } from 'node:fs';
import { basename, delimiter, dirname } from 'node:path';
import { WilcoError } from '../protocol/errors.ts';
import { hex64 } from '../protocol/event.ts';
import { SECOND } from '../protocol/time.ts';
import { agentPath, readAgent } from './agents.ts';
import { isSameProcess, listAncestors } from './ancestors.ts';
import { readJson } from './files.ts';
import { Home } from './home.ts';
import { readOwnerKeys } from './pairing.ts';
import { type ProcessesFile, processesPath, processesSchema } from './processes.ts';
import { readSandboxChannel, type SandboxRoute } from './sandbox-channel.ts';

export interface AgentShell {
  home: Home;
  pubkey: string;
  name: string;
  /** Every key that its owner is known to have had. */
  ownerKeys: string[];
  /** The id, or a prefix of the id, of the turn's thread, if known. */
  thread: string | undefined;
  /** How the agent was identified, for `wilco status`. */
  source: string;
  /** Set in a sandbox, where the host is reached only this way and `home` is hidden. */
  route?: SandboxRoute;
}

type RuntimeProcess = ProcessesFile['members'][number];

const RECORD_TIMEOUT_MS = 10 * SECOND;
const RECORD_POLL_MS = 20;

/** Returns `unrecorded` if this process descends from the host through a runtime that the host has not recorded yet. */
function findRuntime(home: Home): RuntimeProcess | 'unrecorded' | undefined {
  const record = readJson(processesPath(home), processesSchema);
  if (!record) return undefined;
  const { host, members } = record;
  const lineage = listAncestors();
  // An orphaned process loses its parent, but keeps its process group.
  const related = lineage.flatMap(({ pid, group }) =>
    members.filter((member) => member.pid === pid || member.pid === group),
  );
  const descendsFromHost = (): boolean =>
    host !== undefined && lineage.some(({ parent }) => parent === host.pid) && isSameProcess(host);
  return related.find(isSameProcess) ?? (descendsFromHost() ? 'unrecorded' : undefined);
}

function unknownAgentError(home: Home): WilcoError {
  const cause = `This command seems to come from an agent of ${home.dir}, but Wilco cannot tell which one`;
  const fix = `If you are an agent, run it from your own shell during your turn. If you are a person, run the installed \`wilco\`, not the one in ${home.path('bin')}.`;
  return new WilcoError('auth_error', `${cause}, so it was refused. ${fix}`);
}

function waitForRuntime(home: Home): RuntimeProcess | undefined {
  const deadline = performance.now() + RECORD_TIMEOUT_MS;
  while (performance.now() < deadline) {
    const found = findRuntime(home);
    if (found !== 'unrecorded') return found;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RECORD_POLL_MS);
  }
  throw unknownAgentError(home);
}

function createShell(home: Home, pubkey: string | undefined, thread: string | undefined, source: string): AgentShell {
  const agent = pubkey === undefined ? undefined : readAgent(home, pubkey);
  if (!agent) throw unknownAgentError(home);
  return {
    home,
    pubkey: agent.key.pubkey,
    name: agent.name,
    ownerKeys: readOwnerKeys(home, agent).known,
    thread: thread || undefined,
    source,
  };
}

const createRuntimeShell = (home: Home, { agent, thread, pid }: RuntimeProcess, env: NodeJS.ProcessEnv): AgentShell =>
  createShell(home, agent, thread ?? env.WILCO_THREAD, `its runtime (process ${pid}), through the host`);

/**
 * Ancestor processes take precedence. WILCO_AGENT_ID is the fallback for when they are hidden: in a sandbox, or after a
 * daemon's fork.
 */
function findShellInHome(home: Home, env: NodeJS.ProcessEnv): AgentShell | undefined {
  const found = findRuntime(home);
  const named = hex64.safeParse(env.WILCO_AGENT_ID).data;
  if (typeof found !== 'object' && named && existsSync(agentPath(home, named))) {
    return createShell(home, named, env.WILCO_THREAD, 'WILCO_AGENT_ID, through the host');
  }
  const runtime = found === 'unrecorded' ? waitForRuntime(home) : found;
  if (runtime) return createRuntimeShell(home, runtime, env);
  if (env.WILCO_LAUNCHED) throw unknownAgentError(home);
  return undefined;
}

/**
 * Finds the host's home, since a runtime has no WILCO_HOME. WILCO_HOST_HOME names it even if a login shell has reset
 * PATH, and the launcher's folder on PATH reveals it even if variables are stripped. A process that has changed HOME
 * means to use another home, so it does not match.
 */
function findShellInHostHome(env: NodeJS.ProcessEnv): AgentShell | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => basename(folder) === 'bin');
  const dirs = [...(env.WILCO_HOST_HOME ? [env.WILCO_HOST_HOME] : []), ...folders.map(dirname)];
  for (const home of dirs.map((dir) => new Home(dir))) {
    const runtime = existsSync(home.keyPath('host')) ? waitForRuntime(home) : undefined;
    if (runtime && runtime.userHome === env.HOME) return createRuntimeShell(home, runtime, env);
  }
  return undefined;
}

/** Reads only files and the process table, so it works while the host is down or frozen. */
export function findAgentShell(home: Home, env: NodeJS.ProcessEnv = process.env): AgentShell | undefined {
  const channel = readSandboxChannel(env);
  if (channel)
    return { ...channel, home, thread: env.WILCO_THREAD || undefined, source: 'its sandbox, through the host' };
  return (env.WILCO_HOME ? undefined : findShellInHostHome(env)) ?? findShellInHome(home, env);
}

/** `subject` starts the error's first sentence. */
export const peopleOnlyError = ({ name }: AgentShell, subject: string): WilcoError =>
  new WilcoError(
    'auth_error',
    `${subject} is only for people. This shell belongs to the agent ${name}, which may not act as its owner. ` +
      'Ask your owner to run it in a terminal of their own.',
  );
