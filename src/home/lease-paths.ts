// From the paths that someone types to the ones that a lease names.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { WilcoError } from '../protocol/errors.ts';
import type { AgentShell } from './agent-shell.ts';
import { readAgent } from './agents.ts';
import { listChats } from './chats.ts';
import { type Repository, repositoryOf } from './repository.ts';

const MOST_ALTERNATIVES = 50;

/** With links followed as far as the path exists, since git names its folders that way. */
const real = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));

/** An absolute path as seen from the top of a worktree, or undefined if it lies outside. */
export function inside(root: string, path: string): string | undefined {
  const from = relative(real(root), real(path)).normalize();
  return from === '..' || from.startsWith('../') ? undefined : from;
}

/** `*.{ts,tsx}` is two globs. */
function alternatives(glob: string): string[] {
  const all = [glob];
  for (let at = 0; at < all.length && all.length <= MOST_ALTERNATIVES; ) {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(all[at] ?? '') ?? [];
    if (choices === undefined) at++;
    else all.splice(at, 1, ...choices.split(',').map((choice) => `${before}${choice}${after}`));
  }
  return all;
}

function leasePath({ name, root }: Repository, typed: string, cwd: string): string {
  const absolute = resolve(isAbsolute(typed) || /^\.\.?(\/|$)/.test(typed) ? cwd : root, typed);
  const path = inside(root, absolute);
  if (path === undefined) throw new WilcoError('user_error', `${typed} is outside the repository ${name}, at ${root}.`);
  const isFolder = typed.endsWith('/') || (existsSync(absolute) && statSync(absolute).isDirectory());
  return isFolder ? join(path, '**') : path;
}

/** Where this process is, if that is a worktree of the repository that its agent works in; and else that one. */
async function repositoryFor(shell: AgentShell | undefined): Promise<[Repository, string]> {
  const here = await repositoryOf(process.cwd());
  const agent = shell && readAgent(shell.home, shell.pubkey);
  const own = agent
    ? await repositoryOf(agent.cwd)
    : shell && listChats(shell.home).find(({ pubkey }) => pubkey === shell.pubkey)?.repository;
  return own && own.name !== here.name ? [own, own.root] : [here, process.cwd()];
}

/** A path counts from the top of the repository, unless it begins with `.` or `/`. A folder is all that is in it. */
export async function leaseScope(
  shell: AgentShell | undefined,
  typed: string[],
): Promise<{ repo: string; paths: string[] }> {
  const [repository, cwd] = await repositoryFor(shell);
  if (typed.some((path) => path.trim() === ''))
    throw new WilcoError('user_error', 'A path is empty. For all files, give "**".');
  const paths = typed.flatMap((path) => alternatives(path.trim())).map((path) => leasePath(repository, path, cwd));
  return { repo: repository.name, paths };
}
