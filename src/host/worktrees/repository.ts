// Finds a folder's repository without running git, whose configuration there may be an agent's work.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { listFolder } from '../../home/files.ts';
import { readUntrustedFile } from '../core/untrusted-file.ts';

export interface Repository {
  /** The real path of the checkout. */
  root: string;
  /** The folder that holds the checkout's HEAD. */
  gitDir: string;
  /** The folder that holds the objects and the branches. */
  commonDir: string;
}

const MAX_POINTER_BYTES = 4096;
const MAX_CONFIG_BYTES = 1024 * 1024;
const MAX_FILE_BYTES = 16 * 1024 * 1024;

export function readPointer(path: string): string | undefined {
  const text = readUntrustedFile(path, MAX_POINTER_BYTES);
  return text === undefined ? undefined : resolve(dirname(path), text.replace(/^gitdir: /, '').trim());
}

const hasHead = (gitDir: string): boolean => lstatSync(join(gitDir, 'HEAD'), { throwIfNoEntry: false }) !== undefined;

/** The checkout that a submodule's repository names. A sparse checkout has the setting in a file of its own. */
function checkoutOfSubmodule(gitDir: string): string | undefined {
  const config = ['config.worktree', 'config'].map((name) => readUntrustedFile(join(gitDir, name), MAX_CONFIG_BYTES));
  const path = /^[ \t]*worktree[ \t]*=(.*)$/m.exec(config.join('\n'))?.[1];
  return path && resolve(gitDir, path.trim().replace(/^"(.*)"$/, '$1'));
}

/** An agent can write a `.git` file that names any repository, so the repository must name the checkout too. */
function repositoryAt(root: string): Repository | undefined {
  const dotGit = join(root, '.git');
  const entry = lstatSync(dotGit, { throwIfNoEntry: false });
  if (!entry) return undefined;
  if (entry.isDirectory()) return hasHead(dotGit) ? { root, gitDir: dotGit, commonDir: dotGit } : undefined;
  const gitDir = readPointer(dotGit);
  if (!gitDir) return undefined;
  const isLinkedWorktree = basename(dirname(gitDir)) === 'worktrees' && readPointer(join(gitDir, 'gitdir')) === dotGit;
  const commonDir = dirname(dirname(gitDir));
  if (isLinkedWorktree && hasHead(commonDir)) return { root, gitDir, commonDir };
  const [superproject, submodule] = gitDir.split(`${sep}.git${sep}modules${sep}`);
  return submodule !== undefined && root.startsWith(superproject + sep) && checkoutOfSubmodule(gitDir) === root
    ? { root, gitDir, commonDir: gitDir }
    : undefined;
}

export function findRepository(folder: string): Repository | undefined {
  for (let root = realpathSync(folder); root !== dirname(root); root = dirname(root)) {
    const repository = repositoryAt(root);
    if (repository) return repository;
  }
  return undefined;
}

/** The folders in which the repository keeps the state of its linked worktrees. */
export const linkedGitDirs = ({ commonDir }: Repository): string[] =>
  listFolder(join(commonDir, 'worktrees'))
    .map((name) => join(commonDir, 'worktrees', name))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory());

/** A text file in one of git's folders. Empty if there is none, or if a link leads to it: agents get to see the text. */
export function readGitFile(folder: string, name: string): string {
  if (!existsSync(join(folder, name))) return '';
  const path = join(realpathSync(folder), name);
  return (realpathSync(path) === path && readUntrustedFile(path, MAX_FILE_BYTES)) || '';
}
