// This host's pull requests: it opens them, and polls each until its branch has ended.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { WilcoError } from '../../protocol/errors.ts';
import { needsOwner, type Problem } from '../../protocol/pull-requests.ts';
import type { AutoPushRequest, LandRequest } from '../../protocol/tasks.ts';
import { type Clock, sleep } from '../core/clock.ts';
import type { PullRequestRecord } from '../tasks/branch-file.ts';
import type { TaskContext } from '../tasks/context.ts';
import { isRetryable } from '../tasks/task-relay.ts';
import type { OpenBranch, Tasks } from '../tasks/tasks.ts';
import { findAutoPush } from './auto-push.ts';
import { openRemotes, type PullRequestContext, type Remotes, report, save, show } from './context.ts';
import { isFinal, problemOf, reportOutcome } from './failures.ts';
import type { Forges } from './forge.ts';
import { landInPullRequest } from './land.ts';
import { findFeedback, type News, noteSameFiles, readNews, recordGitNews, recordNews } from './news.ts';
import { pushWanted } from './push.ts';

export interface PullRequestsDeps {
  tasks: Tasks;
  forges: Forges;
  pollMs: number;
  clock: Clock;
  log: Logger;
}

/** In polls: how long a failed check waits for the others to end. */
const CHECKS_WAIT = 3;
/**
 * In polls: the pause after a problem that the owner must fix, and between two looks at another forge. Both use the
 * owner's credentials, which may ring a phone or lock an account.
 */
const LONG_PAUSE = 5;

type Reading = { news: News | undefined; error?: undefined } | { news?: undefined; error: unknown };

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
    const { tasks, pollMs, clock, log } = this.#deps;
    // The heartbeat reports a relay that cannot be reached.
    const logFailure = (err: unknown): void =>
      log[isRetryable(err) || signal.aborted ? 'debug' : 'warn']({ err }, 'Cannot poll a pull request.');
    const pollAll = async (): Promise<void> => {
      for (const open of tasks.listOpen()) if (!signal.aborted) await this.#poll(open).catch(logFailure);
    };
    while (!signal.aborted) {
      await pollAll().catch(logFailure);
      await sleep(clock, pollMs, signal);
    }
  }

  async #poll({ place, task, branch }: OpenBranch): Promise<void> {
    const { tasks, forges, clock } = this.#deps;
    const { id, pullRequest: before } = branch;
    if (!before) return;
    const isPaused = clock.now() < (this.#resumesAt.get(id) ?? 0);
    if (isPaused && before.shown.problem && !isFinal(before.shown.problem)) return;
    if (!isPaused) this.#resumesAt.delete(id);
    const remotes = await tasks.use(place, task, (context) => openRemotes(context, before, forges));
    const reading = await read(remotes, before);
    const isMerged = await tasks.use(place, task, async (taskContext) => {
      const context = await this.#load(taskContext, remotes);
      // If the owner has landed meanwhile, what was read is out of date.
      if (context?.branch.id !== id || !isDeepStrictEqual(context.record, before)) return false;
      const problem = await this.#update(context, reading, isPaused).then(
        () => null,
        (error): Promise<Problem> | Problem => (isRetryable(error) ? Promise.reject(error) : problemOf(context, error)),
      );
      if (problem && needsOwner(problem) && !isFinal(problem)) this.#pause(id);
      await reportOutcome(context, problem);
      return context.record.mergeCommit !== null;
    });
    if (isMerged) await tasks.tidy(task);
  }

  async #update(context: PullRequestContext & { isBusy: boolean }, reading: Reading, isPaused: boolean): Promise<void> {
    const { branch, record, status, isBusy, forge } = context;
    if (record.refused && record.refused.revision !== status.revision.commit) save(context, { refused: null });
    if ('error' in reading) throw reading.error;
    if (reading.news) await recordNews(context, reading.news);
    else if (!forge && record.synced && !record.mergeCommit && !isPaused) {
      await recordGitNews(context);
      this.#pause(branch.id);
    }
    if (record.wanted) return pushWanted(context, record.wanted);
    if (record.shown.state !== 'open' && record.shown.state !== 'pushed') return;
    await noteSameFiles(context);
    // What comes while the agent works goes to it together, afterwards.
    if (isBusy) return;

    const feedback = await findFeedback(context, reading.news, Date.now() - CHECKS_WAIT * this.#deps.pollMs);
    if (feedback.length > 0) return report(context, feedback);
    const wanted = await findAutoPush(context);
    if (!wanted) return;
    save(context, { wanted });
    await pushWanted(context, wanted);
  }

  #pause(branch: string): void {
    const { clock, pollMs } = this.#deps;
    this.#resumesAt.set(branch, clock.now() + LONG_PAUSE * pollMs);
  }

  /** Undefined if the branch has ended. */
  async #load(context: TaskContext, remotes: Remotes): Promise<(PullRequestContext & { isBusy: boolean }) | undefined> {
    const { tasks } = this.#deps;
    const taskStatus = await tasks.refresh(context);
    const branch = context.file.open;
    const status = taskStatus.branches.find(({ id, outcome }) => id === branch?.id && !outcome);
    if (!branch?.pullRequest || !status) return undefined;
    return { ...context, ...remotes, branch, record: branch.pullRequest, status, isBusy: tasks.isBusy(taskStatus) };
  }
}

async function read({ forge }: Remotes, { shown, mergeCommit }: PullRequestRecord): Promise<Reading> {
  if (!forge || shown.number === null || mergeCommit) return { news: undefined };
  return readNews(forge, shown.number).then(
    (news) => ({ news }),
    (error: unknown) => ({ error }),
  );
}
