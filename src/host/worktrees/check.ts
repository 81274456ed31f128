import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { Layout, WorktreeAgent } from './layout.ts';
import { OwnerRepository } from './owner-repository.ts';

/** Throws, with the fix, if the agent could not get a worktree. */
export async function checkRepository(agent: WorktreeAgent, layout: Layout, trustedPath: string): Promise<void> {
  const { repository, folder } = layout;
  try {
    await new OwnerRepository(repository, trustedPath).head();
    const parent = dirname(folder);
    accessSync(existsSync(parent) ? parent : dirname(parent), constants.W_OK);
  } catch (error) {
    const needs = `--worktree needs a git repository with a commit at ${agent.cwd}, and write access to its parent folder.`;
    throw new WilcoError('user_error', `${needs} Choose another with --cwd. (${messageOf(error)})`);
  }
}
