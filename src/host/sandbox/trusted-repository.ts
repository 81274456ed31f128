// Opens a repository in which the host has tasks, with the checks that an agent's own turn would get.
import { existsSync } from 'node:fs';
import { agentSpecSchema, listAgents } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { RepositoryPlace } from '../tasks/repositories.ts';
import { OwnerRepository } from '../worktrees/owner-repository.ts';
import { findRepository } from '../worktrees/repository.ts';
import { createResolver, trustedPathOf } from './file-access.ts';
import { trustedLayoutOf } from './trusted-layout.ts';

/** The agent that worked there may have been removed since. */
export function openTrustedRepository(
  home: Home,
  { name, cwd, path }: RepositoryPlace,
  signal: AbortSignal,
): OwnerRepository {
  const blank = { runtime: { type: 'exec', command: ':' }, env: {}, respondTo: 'nobody', parallel: 1, worktree: true };
  const agent = agentSpecSchema.parse({ ...blank, name, cwd, path });
  const resolver = createResolver(home, agent);
  return new OwnerRepository(trustedLayoutOf(agent, resolver).repository, trustedPathOf(home, agent, resolver), signal);
}

export const findAgentPlaces = (home: Home): RepositoryPlace[] =>
  listAgents(home).flatMap(({ name, cwd, path, worktree }) => {
    const repository = worktree && existsSync(cwd) ? findRepository(cwd) : undefined;
    return repository ? [{ name, cwd, path, commonDir: repository.commonDir }] : [];
  });
