// One of the owner's git remotes, reached with their own credentials and outside any sandbox.
import { resolve } from 'node:path';
import { commitSchema } from '../../protocol/commits.ts';
import { MINUTE } from '../../protocol/time.ts';
import { conflict } from '../tasks/landable.ts';
import { listNewLfsFiles } from '../worktrees/lfs.ts';
import type { GitResult, OwnerRepository } from '../worktrees/owner-repository.ts';
import { HEADS } from '../worktrees/refs.ts';
import { findLink, toProblem } from './git-output.ts';
import { ProblemError } from './problem.ts';

const LIST_MS = MINUTE;
const TRANSFER_MS = 10 * MINUTE;

/** Changes no ref, so a person's `git push --force-with-lease` still compares with what they have seen. */
const FETCH = ['fetch', '--quiet', '--refmap=', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-filter'];
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--no-progress'];
const NO_SUBMODULES = '--recurse-submodules=no';

export interface RemoteNames {
  baseRemote: string;
  pushRemote: string;
  /** The base branch's name on its remote. */
  baseBranch: string;
}

/** The remotes that `git pull` and `git push` would use on the base branch. */
export async function chooseRemotes(owner: OwnerRepository, base: string): Promise<RemoteNames> {
  const keys = [`branch.${base}.remote`, `branch.${base}.pushRemote`, 'remote.pushDefault'];
  const [all, tracked, ...forPushes] = await Promise.all([
    owner.git(['remote']),
    ...keys.map((key) => owner.tryGit(['config', '--get', key])),
  ]);
  const names = all.split('\n').filter(Boolean);
  const isRemote = (name: string | undefined): name is string => name !== undefined && names.includes(name);
  const baseRemote = [tracked, 'origin', names.length === 1 ? names[0] : undefined].find(isRemote);
  if (baseRemote) return { baseRemote, pushRemote: forPushes.find(isRemote) ?? baseRemote, baseBranch: base };
  const fix =
    names.length > 0
      ? `Run \`git push -u REMOTE ${base}\` there to choose one`
      : 'Add one with `git remote add origin URL`';
  throw conflict(`${owner.repository.root} has no remote for ${base}. ${fix}, or land without --pr.`);
}

export class Remote {
  readonly name: string;
  /** As it is configured, and as git rewrites it. */
  readonly addresses: string[];
  readonly #owner: OwnerRepository;
  /** What git is given to read from it, and to push to it. */
  readonly #places: Record<'source' | 'target', string>;

  private constructor(
    owner: OwnerRepository,
    name: string,
    addresses: string[],
    places: Record<'source' | 'target', string>,
  ) {
    this.#owner = owner;
    this.name = name;
    this.addresses = addresses;
    this.#places = places;
  }

  static async open(owner: OwnerRepository, name: string, use: 'fetch' | 'push'): Promise<Remote> {
    const [url, pushUrl, fetchesFrom, pushesTo] = await Promise.all([
      owner.tryGit(['config', '--get', `remote.${name}.url`]),
      owner.tryGit(['config', '--get', `remote.${name}.pushurl`]),
      owner.tryGit(['remote', 'get-url', '--', name]),
      owner.tryGit(['remote', 'get-url', '--push', '--', name]),
    ]);
    const addresses = use === 'push' ? [pushUrl ?? url, pushesTo] : [url, fetchesFrom];
    const address = addresses[1] ?? name;
    // Git does not run in the checkout, which is where a relative path starts.
    const path = /^\.\.?\//.test(address) ? resolve(owner.repository.root, address) : undefined;
    // A remote may push to another repository than it fetches from.
    const places = { source: path ?? (address === fetchesFrom ? name : address), target: path ?? name };
    return new Remote(
      owner,
      name,
      addresses.filter((it) => it !== undefined),
      places,
    );
  }

  /** The tips of the branches whose names begin with `prefix`. */
  async listBranches(prefix: string): Promise<Map<string, string>> {
    const list = ['ls-remote', '--heads', '--', this.#places.source, `${HEADS}${prefix}*`];
    const { output } = await this.#run('read', list, LIST_MS);
    const lines = [...output.matchAll(/^(\S+)\trefs\/heads\/(.+)$/gm)];
    return new Map(lines.map(([, commit, name = '']) => [name, commitSchema.parse(commit)]));
  }

  /** Gets a branch's commits. Undefined if there is no such branch. */
  async fetch(branch: string): Promise<string | undefined> {
    const tip = (await this.listBranches(branch)).get(branch);
    if (tip && !(await this.#owner.hasCommit(tip)))
      await this.#run('fetch from', [...FETCH, NO_SUBMODULES, '--', this.#places.source, HEADS + branch], TRANSFER_MS);
    return tip;
  }

  /** Never by force. `from` is a commit that the remote has. Returns the link that it prints, if any. */
  async push(commit: string, from: string, branch: string): Promise<string | null> {
    // Git LFS would do this in a hook, and none runs.
    const hashes = (await listNewLfsFiles(this.#owner, from, commit)).map(({ hash }) => hash);
    if (hashes.length > 0)
      await this.#run('push to', ['lfs', 'push', '--object-id', this.name, ...hashes], TRANSFER_MS);
    const push = [...PUSH, NO_SUBMODULES, '--', this.#places.target, `${commit}:${HEADS}${branch}`];
    return findLink((await this.#run('push to', push, TRANSFER_MS)).messages);
  }

  async #run(verb: string, args: string[], networkMs: number): Promise<GitResult> {
    const { root } = this.#owner.repository;
    if (this.addresses.length === 0) {
      const fix = `Run \`git remote add ${this.name} URL\` there, with the address that it had.`;
      throw new ProblemError('access', `${root} no longer has the remote ${this.name}.`, fix);
    }
    const result = await this.#owner.run(args, { networkMs });
    if (result.failure === undefined) return result;
    throw toProblem(`${verb} ${this.name}`, root, `${result.failure}\n${result.output}`);
  }
}
