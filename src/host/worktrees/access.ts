// The folders that a sandbox opens for an agent with `--worktree`.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { findRepository } from './repository.ts';

/** Creates the agent's folder, since a sandbox can open only what exists. */
export function worktreeAccess({ name, cwd }: Pick<AgentSpec, 'name' | 'cwd'>): {
  writable: string[];
  readable: string[];
} {
  const repository = findRepository(cwd);
  if (!repository)
    throw new WilcoError('user_error', `--worktree needs a git repository at ${cwd}. Choose another with --cwd.`);
  const folder = join(`${repository.root}.worktrees`, name);
  mkdirSync(folder, { recursive: true });
  return { writable: [folder], readable: [repository.commonDir] };
}
