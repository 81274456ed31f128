import type { Clock } from '../../core/clock.ts';
import type { Forge, ForgeAddresses, Forges, RunOwnerProgram } from '../forge.ts';
import { ApiCache, RepositoryApi } from './api.ts';
import { Connection } from './connection.ts';
import { GitHubForge } from './forge.ts';
import { findRepository, fullName, isSameName, knownSites, type Repository } from './sites.ts';
import { findToken } from './token.ts';
import { Writers } from './writers.ts';

export interface GitHubOptions {
  /** The origin of a GitHub Enterprise. github.com is always known. */
  githubUrl: string | undefined;
  clock: Clock;
  env: NodeJS.ProcessEnv;
}

/** Lives as long as the host, and holds each GitHub's caches and pauses. */
export class GitHubForges implements Forges {
  readonly #env: NodeJS.ProcessEnv;
  readonly #sites: Array<{ connection: Connection; cache: ApiCache; writers: Writers }>;

  constructor({ githubUrl, clock, env }: GitHubOptions) {
    this.#env = env;
    this.#sites = knownSites(githubUrl).map((site) => ({
      connection: new Connection(site, clock),
      cache: new ApiCache(),
      writers: new Writers(clock),
    }));
  }

  find(addresses: ForgeAddresses, run: RunOwnerProgram): Forge | undefined {
    for (const { connection, cache, writers } of this.#sites) {
      const { site } = connection;
      const base = findRepository(site, addresses.base);
      const head = findRepository(site, addresses.push);
      if (!base || !head) continue;
      const open = (repository: Repository): RepositoryApi =>
        new RepositoryApi(repository, connection, cache, () => findToken(site, repository, this.#env, run));
      const api = open(base);
      return new GitHubForge(api, isSameName(fullName(base), fullName(head)) ? api : open(head), writers);
    }
    return undefined;
  }
}
