// Runs a runtime's own login for an agent.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { type AgentSpec, isSandboxed, type PresetName } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { wordsOf } from '../rules/simple-command.ts';
import { runtimeEnvironment } from '../runtimes/environment.ts';
import { knownRuntimeOf, presets } from '../runtimes/presets.ts';
import { findProgram } from '../runtimes/process/launch-checks.ts';
import { quote } from '../runtimes/process/shell.ts';
import { upstreamProxyOf } from '../sandbox/environment.ts';
import { createResolver } from '../sandbox/file-access.ts';
import { sandboxesFolder } from '../sandbox/folders.ts';
import { saveLogin } from '../sandbox/logins.ts';
import { findRuntimeNeeds } from '../sandbox/needs.ts';
import { sandboxedRuntimes } from '../sandbox/runtimes/index.ts';

export interface LoginOptions {
  /** Added to the runtime's command. */
  args: string[];
  /** Where the runtime's own output goes. */
  stdout: NodeJS.WriteStream;
}

/** What the owner should know about a sandboxed agent's settings and login. */
export function sandboxWarnings(home: Home, agent: AgentSpec): string[] {
  if (!isSandboxed(agent)) return [];
  const { warnings, lacksLogin } = findRuntimeNeeds(home, agent, sandboxesFolder(home));
  const login = `${agent.name} has no login or API key, and its sandbox hides your own login. On its host, run: wilco agents login ${agent.name}`;
  return [...warnings, ...(lacksLogin ? [login] : [])];
}

/** The login runs outside the sandbox, so it takes no program, and no folder of the PATH, that an agent can change. */
function findLoginCommand(home: Home, agent: AgentSpec, runtime: PresetName): { words: string[]; PATH: string } {
  const resolver = createResolver(home, agent);
  const isOwners = (path: string): boolean => isAbsolute(path) && resolver.resolveOwners(path) !== undefined;
  const PATH = [...agent.path, ...(process.env.PATH ?? '').split(delimiter)].filter(isOwners).join(delimiter);
  const { program, login, title } = presets[runtime];
  // An adapter has the runtime in it, so the owner need not install that.
  const own = wordsOf(agent.runtime.command)?.find((word) => isAbsolute(word) && basename(word) === program);
  for (const [name = '', ...args] of [[own ?? program, ...sandboxedRuntimes[runtime].login.args], login.split(' ')]) {
    const path = findProgram(quote(name), '/', { PATH });
    if (path !== undefined && isOwners(path)) return { words: [path, ...args], PATH };
  }
  const fix = `Install ${title} outside your agents' directories, and try again.`;
  throw new WilcoError('user_error', `Wilco found no program to run \`${login}\` with. ${fix}`);
}

async function run(words: string[], cwd: string, env: NodeJS.ProcessEnv, options: LoginOptions): Promise<boolean> {
  const [file = '', ...args] = [...words, ...options.args];
  // Ctrl-C is how some runtimes are left after a login, and it reaches this process too.
  const stay = (): void => undefined;
  process.on('SIGINT', stay);
  const stdio = ['inherit', options.stdout, 'inherit'] as const;
  const { failed } = await execa(file, args, { cwd, env, extendEnv: false, stdio, reject: false });
  process.off('SIGINT', stay);
  return !failed;
}

/** A sandboxed agent's login is made in a new folder that no agent can reach, and then moved to where they share it. */
export async function logIn(home: Home, agent: AgentSpec, options: LoginOptions): Promise<PresetName> {
  const { name } = agent;
  const runtime = knownRuntimeOf(agent);
  if (!runtime) {
    const fix = `Give it its provider's key: wilco agents edit ${name} --env NAME=VALUE`;
    throw new WilcoError('user_error', `Wilco does not know how ${name}'s runtime logs in. ${fix}`);
  }
  const { words, PATH } = findLoginCommand(home, agent, runtime);
  const { login } = sandboxedRuntimes[runtime];
  const scratch = mkdtempSync(home.path('login-'));
  try {
    mkdirSync(join(scratch, login.writtenIn), { recursive: true });
    const env = isSandboxed(agent)
      ? { ...process.env, ...upstreamProxyOf(agent), ...login.variables(scratch) }
      : runtimeEnvironment(home, agent);
    const hasSucceeded = await run(words, scratch, { ...env, PATH }, options);
    if (isSandboxed(agent) ? saveLogin(home, runtime, scratch) : hasSucceeded) return runtime;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const fix = `Try again, or give it a key or a token: wilco agents edit ${name} --env NAME=VALUE`;
  throw new WilcoError('error', `${presets[runtime].title} saved no login for ${name}. ${fix}`);
}
