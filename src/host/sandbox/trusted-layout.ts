// An agent's directory may be in a folder that another agent writes to. That one must not get to choose its repository,
// in which the host runs git and whose objects the sandbox opens.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { WilcoError } from '../../protocol/errors.ts';
import { type Layout, layoutOf, type WorktreeAgent } from '../worktrees/layout.ts';
import { findRepository, type Repository } from '../worktrees/repository.ts';
import { ownerHomes } from './hidden.ts';
import { isWithin, type PathResolver } from './paths.ts';

/** The root of a repository that an agent could have made inside the owner's. The outer one vouches for a submodule. */
function findPlanted({ root, commonDir }: Repository, resolver: PathResolver): string | undefined {
  const outer = resolver.isAgentWritable(root) ? findRepository(dirname(root)) : undefined;
  const isDotfiles = outer && ownerHomes().some((home) => isWithin(outer.root, home));
  if (!outer || isDotfiles) return undefined;
  return isWithin(outer.commonDir, commonDir) ? findPlanted(outer, resolver) : root;
}

function refuseLink({ name }: WorktreeAgent, path: string): never {
  const fix = `Remove the link, or give ${name} another directory with --cwd.`;
  throw new WilcoError('user_error', `${path} is behind a link that an agent could have made. ${fix}`);
}

/** As `layoutOf`, but throws, with the fix, if an agent could have led the way to the repository. */
export function trustedLayoutOf(agent: WorktreeAgent, resolver: PathResolver): Layout {
  const layout = layoutOf(agent);
  const cwd = resolver.resolve(agent.cwd);
  if (!cwd || !isWithin(layout.repository.root, cwd)) refuseLink(agent, agent.cwd);
  const parent = dirname(layout.folder);
  if (existsSync(parent) && !resolver.resolve(parent)) refuseLink(agent, parent);
  const planted = findPlanted(layout.repository, resolver);
  if (!planted) return layout;
  const cause = `${planted} is a repository inside another, where a sandboxed agent without --worktree could have made it.`;
  const fix = 'If it is not yours, remove its .git. If it is, give that agent --worktree too.';
  throw new WilcoError('user_error', `${cause} ${fix}`);
}
