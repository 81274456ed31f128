// Opens a repository in which the host has tasks, with the checks that an agent's own turn would get.
import { existsSync } from 'node:fs';
import { type AgentSpec, agentSpecSchema, listAgents } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { RepositoryPlace } from '../tasks/repositories.ts';
import { OwnerRepository } from '../worktrees/owner-repository.ts';
import { findRepository } from '../worktrees/repository.ts';
import { createResolver, trustedPathOf } from './file-access.ts';
import { trustedLayoutOf } from './trusted-layout.ts';

/** Stands in for the agent that worked there, which may have been removed since. */
export function blankAgentAt({ name, cwd, path }: RepositoryPlace): AgentSpec {
  const blank = { runtime: { type: 'exec', command: ':' }, env: {}, respondTo: 'nobody', parallel: 1, worktree: true };
  return agentSpecSchema.parse({ ...blank, name, cwd, path });
}

export function openTrustedRepository(home: Home, place: RepositoryPlace, signal: AbortSignal): OwnerRepository {
  const agent = blankAgentAt(place);
  const resolver = createResolver(home, agent);
  return new OwnerRepository(trustedLayoutOf(agent, resolver).repository, trustedPathOf(home, agent, resolver), signal);
}

export const findAgentPlaces = (home: Home): Array<RepositoryPlace & { pubkey: string }> =>
  listAgents(home).flatMap(({ key, name, cwd, path, worktree }) => {
    const repository = worktree && existsSync(cwd) ? findRepository(cwd) : undefined;
    return repository ? [{ pubkey: key.pubkey, name, cwd, path, commonDir: repository.commonDir }] : [];
  });
