import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { type AgentSpec, isSandboxed } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { Checkout } from '../tasks/in-place-snapshots.ts';
import { findRepository } from '../worktrees/repository.ts';
import { createResolver } from './file-access.ts';
import { ownerHomes } from './hidden.ts';
import { isWithin } from './paths.ts';
import { trustedLayoutOf } from './trusted-layout.ts';

/**
 * The checkout that an agent without a worktree works in. A repository of dotfiles does not count, since it covers the
 * whole home. Throws if git would run outside a sandbox, in a repository that a sandboxed agent could have made.
 */
export function findTrustedCheckout(home: Home, agent: AgentSpec): Checkout | undefined {
  const repository = findRepository(agent.cwd);
  if (!repository || ownerHomes().some((it) => isWithin(repository.root, it))) return undefined;
  if (!isSandboxed(agent)) trustedLayoutOf(agent, createResolver(home, agent));
  return { ...repository, subfolder: relative(repository.root, realpathSync(agent.cwd)) };
}
