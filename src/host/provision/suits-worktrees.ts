import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { expandPath } from '../../home/home.ts';
import { ownerHomes } from '../sandbox/hidden.ts';
import { isWithin } from '../sandbox/paths.ts';
import { OwnerRepository } from '../worktrees/owner-repository.ts';
import { findRepository } from '../worktrees/repository.ts';

/** Whether a directory is in a project's repository that has a commit. One that tracks a whole home is no project. */
export async function suitsWorktrees(directory: string): Promise<boolean> {
  const path = expandPath(directory, homedir());
  const repository = existsSync(path) ? findRepository(path) : undefined;
  if (!repository || ownerHomes().some((home) => isWithin(repository.root, home))) return false;
  return (await new OwnerRepository(repository, '').tryGit(['rev-parse', '--verify', 'HEAD'])) !== undefined;
}
