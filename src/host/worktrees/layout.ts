// Where an agent's worktrees and its git store are, and what its branches are called. Nothing here looks inside them.
import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { folderNameOf } from '../../home/repository.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { findRepository, type Repository } from './repository.ts';

export type WorktreeAgent = Pick<AgentSpec, 'name' | 'cwd'>;

export interface Layout {
  /** The owner's. */
  repository: Repository;
  /** Holds the store and the worktrees. The agent writes here, so the host touches it only through the executor. */
  folder: string;
  /** The agent's own bare repository. */
  store: string;
  /** The agent's directory, relative to the root of a worktree. */
  subfolder: string;
  /** In the store, a worktree's branch is this and its id. */
  branchPrefix: string;
}

const ID_LENGTH = 12;
const IN_STORE = /\.worktrees\/[^/]+\/\.store\//;

/** A worktree's id is also the name of its folder. */
export const worktreeIdOf = (task: string): string => task.slice(0, ID_LENGTH);

export const isWorktreeId = (text: string): boolean => text.length === ID_LENGTH && /^[0-9a-f]+$/.test(text);

/** Inside the repository, the project's tools would find a second copy of every file. */
export const folderBeside = (root: string, agent: string): string => join(`${root}.worktrees`, agent);

export function layoutOf({ name, cwd }: WorktreeAgent): Layout {
  const repository = findRepository(cwd);
  const fix = 'Choose another with --cwd.';
  if (!repository) throw new WilcoError('user_error', `--worktree needs a git repository at ${cwd}. ${fix}`);
  if (IN_STORE.test(repository.commonDir))
    throw new WilcoError('user_error', `--worktree needs a repository of yours, and ${cwd} is an agent's. ${fix}`);
  const folder = folderBeside(repository.root, name);
  return {
    repository,
    folder,
    // File leases and rooms go by the repository's name, which they take from this path.
    store: join(folder, '.store', folderNameOf(repository.commonDir), '.git'),
    subfolder: relative(repository.root, realpathSync(cwd)),
    branchPrefix: `wilco/${name}/`,
  };
}

/** The directory that a task's turns run in. */
export function workDirectoryOf(agent: WorktreeAgent & Pick<AgentSpec, 'worktree'>, task: string): string {
  if (!agent.worktree) return agent.cwd;
  const { folder, subfolder } = layoutOf(agent);
  return join(folder, worktreeIdOf(task), subfolder);
}
