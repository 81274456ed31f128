// Finds a folder's repository without running git, whose configuration there may be an agent's work.
import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

export interface Repository {
  /** The real path of the checkout. */
  root: string;
  /** The folder that holds the objects and the branches. */
  commonDir: string;
}

const MAX_POINTER_BYTES = 4096;

function readPointer(path: string): string | undefined {
  const file = lstatSync(path, { throwIfNoEntry: false });
  if (!file?.isFile() || file.size > MAX_POINTER_BYTES) return undefined;
  return resolve(
    dirname(path),
    readFileSync(path, 'utf8')
      .replace(/^gitdir: /, '')
      .trim(),
  );
}

/** An agent can write a `.git` file that names any repository, so the repository must name the checkout too. */
function commonDirOf(root: string): string | undefined {
  const dotGit = join(root, '.git');
  const entry = lstatSync(dotGit, { throwIfNoEntry: false });
  if (entry?.isDirectory()) return lstatSync(join(dotGit, 'HEAD'), { throwIfNoEntry: false }) && dotGit;
  const gitDir = readPointer(dotGit);
  if (!gitDir) return undefined;
  const isLinkedWorktree = basename(dirname(gitDir)) === 'worktrees' && readPointer(join(gitDir, 'gitdir')) === dotGit;
  if (isLinkedWorktree) return dirname(dirname(gitDir));
  const [superproject, submodule] = gitDir.split(`${sep}.git${sep}modules${sep}`);
  return submodule !== undefined && root.startsWith(superproject + sep) ? gitDir : undefined;
}

export function findRepository(folder: string): Repository | undefined {
  for (let root = realpathSync(folder); root !== dirname(root); root = dirname(root)) {
    const commonDir = commonDirOf(root);
    if (commonDir) return { root, commonDir };
  }
  return undefined;
}
