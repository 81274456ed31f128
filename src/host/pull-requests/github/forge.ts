import { z } from 'zod';
import { commitSchema } from '../../../protocol/commits.ts';
import { webUrlSchema } from '../../../protocol/pull-requests.ts';
import type { Forge, ForgeCheck, ForgeDiscussion, ForgePullRequest, NewPullRequest } from '../forge.ts';
import type { RepositoryApi } from './api.ts';
import { readChecks } from './checks.ts';
import { readDiscussion } from './discussion.ts';
import { ignoreStatus, RefusedError } from './problems.ts';
import { fullName, isSameName, type Repository } from './sites.ts';
import type { Writers } from './writers.ts';

const repositorySchema = z.object({ name: z.string(), owner: z.object({ login: z.string() }) });
const pullSchema = z.object({
  number: z.int(),
  html_url: webUrlSchema,
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullish(),
  /** Before the merge, this is a trial merge that is on no branch. */
  merge_commit_sha: commitSchema.nullable().catch(null),
  mergeable: z.boolean().nullish(),
  /** `repo` is null once a fork is deleted. */
  head: z.object({ sha: commitSchema, ref: z.string(), repo: z.object({ full_name: z.string() }).nullish() }),
  base: z.object({ ref: z.string() }),
});

const toPullRequest = (pull: z.infer<typeof pullSchema>): ForgePullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? 'merged' : pull.state,
  head: pull.head.sha,
  baseBranch: pull.base.ref,
  mergeCommit: pull.merged_at ? pull.merge_commit_sha : null,
  hasConflicts: pull.state === 'open' && pull.mergeable === false,
});

export class GitHubForge implements Forge {
  readonly #base: RepositoryApi;
  readonly #head: RepositoryApi;
  readonly #writers: Writers;

  /** `head` is the repository that the branches are pushed to: `base` itself, or a fork. */
  constructor(base: RepositoryApi, head: RepositoryApi, writers: Writers) {
    this.#base = base;
    this.#head = head;
    this.#writers = writers;
  }

  async listFrom(branch: string): Promise<ForgePullRequest[]> {
    const source = await this.#findSource();
    const head = `${source.owner}:${branch}`;
    const query = new URLSearchParams({ head, state: 'all', sort: 'created', direction: 'desc' });
    const resource = { path: `/pulls?${query}`, action: 'list the pull requests of', isFresh: true };
    const pulls = await this.#base.list(resource, z.array(pullSchema), (items) => items);
    // The filter names only an owner, who can have both the repository and a fork of it.
    return pulls
      .filter(({ head }) => head.ref === branch && head.repo && isSameName(head.repo.full_name, fullName(source)))
      .sort((one, other) => other.number - one.number)
      .map(toPullRequest);
  }

  async create({ branch, baseBranch, title, body }: NewPullRequest): Promise<ForgePullRequest> {
    const request = { title, body, base: baseBranch, ...(await this.#nameHead(branch)) };
    try {
      const resource = { path: '/pulls', action: 'open a pull request in' };
      return toPullRequest(await this.#base.post(resource, request, pullSchema));
    } catch (error) {
      // One reason for a 422 is that an earlier request, whose reply was lost, has opened it.
      const others = error instanceof RefusedError && error.status === 422 ? await this.listFrom(branch) : [];
      const open = others.find(({ state }) => state === 'open');
      if (open) return open;
      throw error;
    }
  }

  async read(number: number): Promise<ForgePullRequest> {
    const resource = { path: `/pulls/${number}`, action: `read pull request #${number} of` };
    return toPullRequest(await this.#base.get(resource, pullSchema));
  }

  readChecks(commit: string): Promise<ForgeCheck[]> {
    return readChecks(this.#base, commit);
  }

  readDiscussion(number: number): Promise<ForgeDiscussion> {
    return readDiscussion(this.#base, this.#writers, number);
  }

  /** A remote keeps working after a rename or a transfer, but `head` must have the name of today. */
  async #findSource(): Promise<Repository> {
    const resource = { path: '', action: 'find', mayBeMissing: true };
    // A token for the base repository need not cover the fork.
    const found = await this.#head.get(resource, repositorySchema).catch(ignoreStatus(403, 404));
    return found ? { owner: found.owner.login, name: found.name } : this.#head.repository;
  }

  async #nameHead(branch: string): Promise<{ head: string; head_repo?: string }> {
    if (this.#head === this.#base) return { head: branch };
    const source = await this.#findSource();
    const hasSameOwner = isSameName(source.owner, this.#base.repository.owner);
    return { head: `${source.owner}:${branch}`, ...(hasSameOwner && { head_repo: fullName(source) }) };
  }
}
