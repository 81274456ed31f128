// Resolves the paths that a sandbox opens, without following a link that an agent could have made.
import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, sep } from 'node:path';

const MAX_LINKS = 40;

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export const isWithinAny = (folders: string[], path: string): boolean =>
  folders.some((folder) => isWithin(folder, path));

/** Nearest first, up to the root. */
export const ancestorsOf = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))];

export class PathResolver {
  /** The links that were followed, each with its target. A sandbox must recreate those that it hides. */
  readonly links = new Map<string, string>();
  readonly #agentFolders: string[];

  /** `agentFolders` are the real paths of the folders that any agent can write to. */
  constructor(agentFolders: string[]) {
    this.#agentFolders = agentFolders;
  }

  isAgentWritable(realPath: string): boolean {
    return isWithinAny(this.#agentFolders, realPath) || realPath.includes(`.worktrees${sep}`);
  }

  /** The real path. Undefined if nothing is there, or if the way to it leads through an agent's link. */
  resolve(path: string): string | undefined {
    const [names, followed] = [path.split(sep), [] as Array<[string, string]>];
    let real: string = sep;
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      const next = join(real, name);
      const kind = kindOf(next);
      if (kind === 'missing') return undefined;
      if (kind === 'other') {
        real = next;
        continue;
      }
      if (this.isAgentWritable(real) || followed.length >= MAX_LINKS) return undefined;
      const target = readlinkSync(next);
      followed.push([next, target]);
      names.unshift(...target.split(sep));
      if (isAbsolute(target)) real = sep;
    }
    for (const [link, target] of followed) this.links.set(link, target);
    return real;
  }

  /** As `resolve`, for a path whose contents the host relies on. */
  resolveOwners(path: string): string | undefined {
    const real = this.resolve(path);
    return real === undefined || this.isAgentWritable(real) ? undefined : real;
  }
}

function kindOf(path: string): 'link' | 'other' | 'missing' {
  try {
    return lstatSync(path).isSymbolicLink() ? 'link' : 'other';
  } catch {
    // What the host's user cannot reach, the agent cannot reach either.
    return 'missing';
  }
}
