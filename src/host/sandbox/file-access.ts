// Works out which files a sandbox hides, shows and lets its agent change.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { type AgentSpec, listWritableFolders, writableFoldersOf } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { wordsOf } from '../rules/simple-command.ts';
import { variablesOf } from '../runtimes/variables.ts';
import { worktreeAccess } from '../worktrees/access.ts';
import { findRepository } from '../worktrees/repository.ts';
import { protectedPathsIn } from './checkout.ts';
import { findInstallation, sandboxesFolder } from './folders.ts';
import { hiddenPaths, ownerHomes } from './hidden.ts';
import { isWithin, isWithinAny, PathResolver } from './paths.ts';
import { filesOfProgram, findToolchains } from './toolchains.ts';
import { trustedLayoutOf } from './trusted-layout.ts';

/** Every path is real. */
export interface FileAccess {
  ownerHomes: string[];
  hidden: string[];
  readable: string[];
  writable: string[];
  /** The exceptions within `writable`. */
  readOnly: string[];
  /** The hidden links that lead to what is opened, each with its target. */
  links: Array<[string, string]>;
  toolchainVariables: Record<string, string>;
  /** The folders of the agent's PATH that no agent can change, and from which the host may therefore run a program. */
  trustedPath: string;
}

/** The files that Wilco keeps for the agent. */
export interface OwnFiles {
  readable: string[];
  writable: string[];
  /** Readable if they exist, as its CA certificates are. */
  optional: string[];
}

/** The sandbox would read a path with one of these as a pattern. */
const PATTERN_CHARACTER = /[*?[\]]/;

const refuse = (message: string): never => {
  throw new WilcoError('user_error', message);
};

export function createResolver(home: Home, agent: AgentSpec): PathResolver {
  const folders = [...writableFoldersOf(agent), ...listWritableFolders(home)];
  const existing = [...folders, sandboxesFolder(home), home.path('logins')].filter(existsSync);
  // An agent whose directory contains a home never starts, so it has made no link there.
  const canStart = (folder: string): boolean => !ownerHomes().some((it) => isWithin(folder, it));
  return new PathResolver(existing.map((folder) => realpathSync(folder)).filter(canStart));
}

const searchPathOf = (agent: AgentSpec): string[] =>
  (variablesOf(agent, process.env.PATH).PATH ?? '').split(delimiter).filter(isAbsolute);

/** The folders of the agent's PATH that no agent can change. */
export const trustedPathOf = (home: Home, agent: AgentSpec, resolver = createResolver(home, agent)): string =>
  searchPathOf(agent)
    .filter((folder) => resolver.resolveOwners(folder))
    .join(delimiter);

/** Resolves a path that the agent cannot work without. */
function resolveNeeded(resolver: PathResolver, path: string, fix: string): string {
  const cause = existsSync(path) ? 'is behind a link that an agent could have made' : 'does not exist';
  const real = resolver.resolve(path) ?? refuse(`${path} ${cause}, so the sandbox cannot open it. ${fix}`);
  if (PATTERN_CHARACTER.test(real)) refuse(`The sandbox cannot open ${real}, whose name has * ? [ or ]. ${fix}`);
  return real;
}

function resolveChosen(home: Home, { name }: AgentSpec, resolver: PathResolver, flag: string, path: string): string {
  const fix = `Give ${name} another directory with ${flag}, or go without the sandbox: --no-sandbox.`;
  const real = resolveNeeded(resolver, path, fix);
  if (real === '/' || ownerHomes().some((it) => isWithin(real, it)))
    refuse(`${path} contains your home, so the sandbox would protect nothing. ${fix}`);
  if (existsSync(home.dir) && isWithin(realpathSync(home.dir), real))
    refuse(`${path} is in Wilco's home, which holds the keys. ${fix}`);
  return real;
}

/** Throws, with the fix, if a directory that the owner chose cannot be opened safely. Changes nothing. */
export function checkChosenDirectories(home: Home, agent: AgentSpec, resolver: PathResolver): void {
  const chosen = {
    '--cwd': agent.worktree ? [] : [agent.cwd],
    '--writable': agent.writable,
    '--readable': agent.readable,
  };
  for (const [flag, paths] of Object.entries(chosen))
    for (const path of paths) resolveChosen(home, agent, resolver, flag, path);
}

/** The rest of the repository, for an agent that works in a part of it. */
function repositoryAround(cwd: string): string[] {
  const repository = findRepository(cwd);
  const isDotfiles = repository && ownerHomes().some((it) => isWithin(repository.root, it));
  return repository && !isDotfiles ? [repository.root, repository.commonDir] : [];
}

/** The programs and scripts that the owner named by their paths. */
function namedFiles({ runtime, mcpServers }: AgentSpec): string[] {
  const servers = Object.values(mcpServers).flatMap((it) => (it.type === 'stdio' ? [it.command, ...it.args] : []));
  return [process.execPath, ...(wordsOf(runtime.command) ?? []), ...servers].filter(isAbsolute);
}

/** Throws, with the fix, if the agent's directories cannot be opened safely. */
export function findFileAccess(home: Home, agent: AgentSpec, own: OwnFiles): FileAccess {
  const [resolver, hidden, { code }] = [createResolver(home, agent), hiddenPaths(home), findInstallation()];
  const chosen = (flag: string, paths: string[]): string[] =>
    paths.map((path) => resolveChosen(home, agent, resolver, flag, path));
  const needed = (paths: string[]): string[] =>
    paths.map((path) => resolveNeeded(resolver, path, `Move it, or give ${agent.name} --no-sandbox.`));
  const optional = (paths: string[]): string[] =>
    paths.flatMap((path) => resolver.resolve(path) ?? []).filter((path) => !PATTERN_CHARACTER.test(path));

  const checkouts = agent.worktree ? [] : chosen('--cwd', [agent.cwd]);
  const worktrees = agent.worktree ? worktreeAccess(trustedLayoutOf(agent, resolver)) : { readable: [], writable: [] };
  const extra = chosen('--writable', agent.writable);
  const writable = [...checkouts, ...extra, ...needed([...worktrees.writable, ...own.writable])];

  const path = searchPathOf(agent);
  const [ownerHome = homedir()] = ownerHomes();
  const toolchains = findToolchains(path, resolver, ownerHome, (folder) => !isWithinAny(hidden, folder));
  const programs = namedFiles(agent).flatMap((file) => filesOfProgram(file, resolver, ownerHome));
  const [wilcoHome, adapters] = [optional([home.dir]), optional([home.path('adapters')])];
  const isSafe = (it: string): boolean =>
    !hidden.includes(it) && (!isWithinAny(wilcoHome, it) || isWithinAny(adapters, it));
  const readable = [
    ...optional([...toolchains.readable, ...programs, ...own.optional, ...checkouts.flatMap(repositoryAround)]).filter(
      isSafe,
    ),
    ...optional(code),
    ...chosen('--readable', agent.readable),
    ...needed([...worktrees.readable, ...own.readable]),
  ];
  const isOpen = (it: string): boolean => isWithinAny([...readable, ...writable], it);
  return {
    ownerHomes: ownerHomes(),
    hidden,
    readable: [...new Set(readable)].filter((it) => isWithinAny(hidden, it)),
    writable,
    // The host runs Wilco's code outside the sandbox, also when that code is what the agent works on.
    readOnly: [
      ...[...checkouts, ...extra].flatMap((it) => protectedPathsIn(it)),
      ...optional([...code, process.execPath]),
    ],
    links: [...resolver.links].filter(([link]) => isWithinAny(hidden, link) && !isOpen(link)),
    toolchainVariables: toolchains.variables,
    trustedPath: trustedPathOf(home, agent, resolver),
  };
}
