// Converts the paths that someone types to the paths that a file lease stores.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { WilcoError } from '../protocol/errors.ts';
import type { AgentShell } from './agent-shell.ts';
import { readAgent } from './agents.ts';
import { listChats } from './chats.ts';
import { type Repository, repositoryOf } from './repository.ts';

const MAX_BRACE_EXPANSIONS = 50;

/** Resolves symbolic links in the part of the path that exists, because git reports its folders that way. */
const resolveSymlinks = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(resolveSymlinks(dirname(path)), basename(path));

/** Makes an absolute path relative to a worktree's root. Returns undefined if the path is outside the worktree. */
export function relativeToRoot(root: string, path: string): string | undefined {
  const from = relative(resolveSymlinks(root), resolveSymlinks(path)).normalize();
  return from === '..' || from.startsWith('../') ? undefined : from;
}

/** `*.{ts,tsx}` is two globs. */
function expandBraces(glob: string): string[] {
  const all = [glob];
  for (let index = 0; index < all.length && all.length <= MAX_BRACE_EXPANSIONS; ) {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(all[index] ?? '') ?? [];
    if (choices === undefined) index++;
    else all.splice(index, 1, ...choices.split(',').map((choice) => `${before}${choice}${after}`));
  }
  return all;
}

function toFileLeasePath({ name, root }: Repository, input: string, cwd: string): string {
  const absolute = resolve(isAbsolute(input) || /^\.\.?(\/|$)/.test(input) ? cwd : root, input);
  const path = relativeToRoot(root, absolute);
  if (path === undefined) throw new WilcoError('user_error', `${input} is outside the repository ${name}, at ${root}.`);
  const isFolder = input.endsWith('/') || (existsSync(absolute) && statSync(absolute).isDirectory());
  return isFolder ? join(path, '**') : path;
}

/**
 * The repository, and the folder that relative paths start from. That is the current directory, unless it is outside
 * the repository that the agent works in: then it is the root of the agent's repository.
 */
async function findRepository(shell: AgentShell | undefined): Promise<[Repository, string]> {
  const current = await repositoryOf(process.cwd());
  const agent = shell && readAgent(shell.home, shell.pubkey);
  const own = agent
    ? await repositoryOf(agent.cwd)
    : shell && listChats(shell.home).find(({ pubkey }) => pubkey === shell.pubkey)?.repository;
  return own && own.name !== current.name ? [own, own.root] : [current, process.cwd()];
}

/** A path is relative to the repository's root, unless it starts with `.` or `/`. A folder means everything in it. */
export async function resolveFileLeaseScope(
  shell: AgentShell | undefined,
  input: string[],
): Promise<{ repo: string; paths: string[] }> {
  const [repository, cwd] = await findRepository(shell);
  if (input.some((path) => path.trim() === ''))
    throw new WilcoError('user_error', 'A path is empty. For all files, give "**".');
  const paths = input
    .flatMap((path) => expandBraces(path.trim()))
    .map((path) => toFileLeasePath(repository, path, cwd));
  return { repo: repository.name, paths };
}
