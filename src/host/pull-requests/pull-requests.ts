// This host's pull requests: it opens them, and polls each until its branch has ended.
import { isDeepStrictEqual } from 'node:util';
import { WilcoError } from '../../protocol/errors.ts';
import { needsOwner, type Problem } from '../../protocol/pull-requests.ts';
import type { AutoPushRequest, LandRequest } from '../../protocol/tasks.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';
import type { ItemRunner } from '../core/item-runner.ts';
import type { TaskContext } from '../tasks/context.ts';
import type { KnownRepositories } from '../tasks/repositories.ts';
import { isRetryable, type TaskRelay } from '../tasks/task-relay.ts';
import type { OpenBranch, Tasks } from '../tasks/tasks.ts';
import { openRemotes, type PullRequestContext, type Remotes, report, show } from './context.ts';
import { isFinal, problemOf, reportOutcome } from './failures.ts';
import type { Forges } from './forge.ts';
import { landInPullRequest } from './land.ts';
import { reportMissing } from './missing.ts';
import { readNews } from './news.ts';
import { type Update, update } from './update.ts';

export interface PullRequestsDeps {
  tasks: Tasks;
  forges: Forges;
  relay: TaskRelay;
  repositories: Pick<KnownRepositories, 'hasMissing'>;
  pollMs: number;
  items: ItemRunner;
  clock: Clock;
}

/** In polls: how long a failed check waits for the others to end. */
const CHECKS_WAIT = 3;
/**
 * In polls: the pause after a problem that the owner must fix, and between two looks at another forge. Both use the
 * owner's credentials, which may ring a phone or lock an account.
 */
const LONG_PAUSE = 5;
/** Pull requests are polled in turn, but the next waits only this long for one whose remote is slow. */
const PATIENCE_MS = 2 * SECOND;

type LoadedContext = PullRequestContext & Pick<Update, 'isBusy'>;

export class PullRequests {
  readonly #deps: PullRequestsDeps;
  /** By branch, for those that skip polls: when the remote is next asked. */
  readonly #resumesAt = new Map<string, number>();

  constructor(deps: PullRequestsDeps) {
    this.#deps = deps;
  }

  /** Lands a revision, in a pull request if it asks for one or has one. Resolves to why nothing was changed, or null. */
  land(request: LandRequest): Promise<string | null> {
    this.#resumesAt.delete(request.branch);
    return this.#deps.tasks.land(request, (...args) => landInPullRequest(...args, this.#deps.forges));
  }

  async setAutoPush({ task, branch: id, autoPush }: AutoPushRequest): Promise<void> {
    const { tasks, forges } = this.#deps;
    const open = tasks.listOpen().find((it) => it.task === task && it.branch.id === id && it.branch.pullRequest);
    if (!open) throw new WilcoError('not_found', 'The task has no pull request. Open one with `wilco land ID --pr`.');
    await tasks.use(open.place, task, async (taskContext) => {
      const record = taskContext.file.open?.pullRequest;
      const context = record && (await this.#load(taskContext, await openRemotes(taskContext, record, forges)));
      if (!context) return;
      show(context, { autoPush });
      await report(context);
    });
  }

  async watch(signal: AbortSignal): Promise<void> {
    const { items, pollMs, clock } = this.#deps;
    while (!signal.aborted) {
      await items.run('look for', { name: 'its pull requests', run: () => this.#pollAll() });
      await sleep(clock, pollMs, signal);
    }
  }

  async #pollAll(): Promise<void> {
    const { tasks, relay, repositories, items } = this.#deps;
    const polls = tasks
      .listOpen()
      .filter(({ branch }) => branch.pullRequest)
      .map((open) => ({ name: `${open.branch.name} in ${open.place.cwd}`, run: () => this.#poll(open) }));
    await items.runEach('poll the pull request of', polls, PATIENCE_MS);
    if (repositories.hasMissing) await reportMissing(tasks, relay);
  }

  async #poll({ place, task, branch }: OpenBranch): Promise<void> {
    const { tasks, forges, clock } = this.#deps;
    const { id, pullRequest: before } = branch;
    if (!before) return;
    const { number, problem } = before.shown;
    const isPaused = clock.now() < (this.#resumesAt.get(id) ?? 0);
    if (isPaused && problem && !isFinal(problem)) return;
    if (!isPaused) this.#resumesAt.delete(id);

    const remotes = await tasks.use(place, task, (context) => openRemotes(context, before, forges));
    const { forge } = remotes;
    const news = forge && number !== null && !before.mergeCommit ? await readNews(forge, number) : { errors: [] };
    const isMerged = await tasks.use(place, task, async (taskContext) => {
      const context = await this.#load(taskContext, remotes);
      // If the owner has landed meanwhile, what was read is out of date.
      if (context?.branch.id !== id || !isDeepStrictEqual(context.record, before)) return false;
      await this.#update(context, { news, mayFetch: !isPaused });
      return context.record.mergeCommit !== null;
    });
    if (isMerged) await tasks.tidy(task);
  }

  async #update(context: LoadedContext, { news, mayFetch }: Pick<Update, 'news' | 'mayFetch'>): Promise<void> {
    const { branch, forge, record, isBusy } = context;
    let problem: Problem | null = null;
    try {
      await update(context, { news, mayFetch, isBusy, checksWaitMs: CHECKS_WAIT * this.#deps.pollMs });
    } catch (error) {
      if (isRetryable(error)) throw error;
      problem = problemOf(context, error);
    }
    const hasFetched = !forge && mayFetch && record.synced !== null;
    if (problem ? needsOwner(problem) && !isFinal(problem) : hasFetched) this.#pause(branch.id);
    await reportOutcome(context, problem);
  }

  #pause(branch: string): void {
    const { clock, pollMs } = this.#deps;
    this.#resumesAt.set(branch, clock.now() + LONG_PAUSE * pollMs);
  }

  /** Undefined if the branch has ended. */
  async #load(context: TaskContext, remotes: Remotes): Promise<LoadedContext | undefined> {
    const { tasks } = this.#deps;
    const taskStatus = await tasks.refresh(context);
    const branch = context.file.open;
    const status = taskStatus.branches.find(({ id, outcome }) => id === branch?.id && !outcome);
    if (!branch?.pullRequest || !status) return undefined;
    return { ...context, ...remotes, branch, record: branch.pullRequest, status, isBusy: tasks.isBusy(taskStatus) };
  }
}
