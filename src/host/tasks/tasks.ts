// The tasks in this host's repositories: it publishes their revisions, lands them, and notices when they have ended.

import type { Logger } from 'pino';
import type { OwnerKeys } from '../../home/pairing.ts';

import { shortId } from '../../protocol/explain.ts';
import { MAX_TASKS_PER_CALL, type TaskStatus } from '../../protocol/host-task-operations.ts';
import type { LandRequest } from '../../protocol/tasks.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import { type Clock, settlesWithin, sleep } from '../core/clock.ts';
import type { Item, ItemRunner } from '../core/item-runner.ts';
import { OneAtATimeByKey } from '../core/one-at-a-time.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { hasOpenPullRequest, moveRefs } from './branch.ts';
import { BranchFile, hasTaskIn, type LocalBranch, listTasksIn } from './branch-file.ts';
import type { TaskContext } from './context.ts';
import { landBranch } from './land.ts';
import { findLandable, isConflict, type Landable } from './landable.ts';
import type { KnownRepositories, RepositoryPlace } from './repositories.ts';
import { sendRevisions } from './send-revisions.ts';
import { mayHaveEnded, settle } from './settle.ts';
import { fetchStatus, isRetryable, type TaskRelay } from './task-relay.ts';

export interface TasksDeps {
  ownerKeys(): OwnerKeys;
  relay: TaskRelay;
  repositories: KnownRepositories;
  /** Where the host's agents with worktrees work now. */
  findAgentPlaces(): Array<RepositoryPlace & { pubkey: string }>;
  /** Throws if the repository cannot be trusted. */
  openRepository(place: RepositoryPlace): OwnerRepository;
  /** How many turns that someone asked for are running on a task. */
  countTurns(task: string): number;
  /** Has an agent remove its worktree for a task whose branch has ended. */
  removeWorktree(agent: string, task: string): Promise<void>;
  /** The same for a worktree whose agent has been removed or renamed, or now works elsewhere. */
  removeLeftWorktree(place: RepositoryPlace, task: string): Promise<void>;
  /** Aborts once the host has shut down. */
  closed: AbortSignal;
  items: ItemRunner;
  clock: Clock;
  log: Logger;
}

export interface OpenBranch {
  place: RepositoryPlace;
  task: string;
  branch: LocalBranch;
}

export type Push = (context: TaskContext, branch: LocalBranch, remote: Landable, request: LandRequest) => Promise<void>;

const SWEEP_INTERVAL_MS = MINUTE;
/** How long a sweep waits for one task before it goes on to the next. */
const PATIENCE_MS = 30 * SECOND;
/** How long a command's reply waits for the worktrees to go. */
const REMOVAL_WAIT_MS = 10 * SECOND;

export class Tasks {
  readonly #deps: TasksDeps;
  readonly #locks = new OneAtATimeByKey();
  /** Two tasks that landed at once could both change the owner's checkout, though only one would move its branch. */
  readonly #landings = new OneAtATimeByKey();
  /** Removing one starts a sandbox, which this machine may not have, so each is tried once in a run of the host. */
  readonly #triedLeftWorktrees = new Set<string>();

  constructor(deps: TasksDeps) {
    this.#deps = deps;
  }

  /** Runs `work` with the task's lock. */
  use<Result>(
    place: RepositoryPlace,
    task: string,
    work: (context: TaskContext) => Promise<Result>,
    signal = this.#deps.closed,
  ): Promise<Result> {
    const { repositories, openRepository, relay, log } = this.#deps;
    repositories.add(place);
    return this.#locks.run(task, signal, () => {
      const owner = openRepository(place);
      return work({ task, owner, file: new BranchFile(owner.repository.commonDir, task), relay, log });
    });
  }

  /** Sends what is unsent, ends the branches that are over, and returns the task's status. `delivery` is about to start. */
  async refresh(context: TaskContext, delivery?: string): Promise<TaskStatus> {
    const { open } = context.file;
    // A crash may have come between saving the record and moving the refs.
    if (open?.unsent.length) await moveRefs(context.owner, open);
    await this.#logUnlessRetryable(context.task, () => sendRevisions(context));
    const status = await fetchStatus(context.relay, context.task, delivery);
    await this.#settle(context, status, delivery);
    return status;
  }

  isBusy({ id, isBusy }: TaskStatus): boolean {
    return isBusy || this.#deps.countTurns(id) > 0;
  }

  /** The branches that have not ended, as they are on disk now. */
  listOpen(): OpenBranch[] {
    this.#findRepositories();
    return this.#deps.repositories.list().flatMap((place) =>
      this.#listTasks(place).flatMap((task) => {
        const branch = this.#readOpen(place, task);
        return branch ? { place, task, branch } : [];
      }),
    );
  }

  /** Called before a turn's outcome is sent. Rejects only if that is worth trying again. */
  async sendRevisions(task: string): Promise<void> {
    for (const place of this.#placesOf(task))
      await this.#logUnlessRetryable(task, async () => {
        if (new BranchFile(place.commonDir, task).open?.unsent.length) await this.use(place, task, sendRevisions);
      });
  }

  /** Resolves to why nothing was changed, or to null if the revision has landed. `push` puts it in a pull request. */
  async land(request: LandRequest, push: Push): Promise<string | null> {
    const { task } = request;
    this.#findRepositories();
    const holders = this.#placesOf(task).flatMap((place) => {
      const branch = new BranchFile(place.commonDir, task).all.find(({ id }) => id === request.branch);
      return branch ? [{ place, isOrigin: branch.id === branch.key }] : [];
    });
    const place = (holders.find(({ isOrigin }) => isOrigin) ?? holders[0])?.place;
    try {
      if (place) await this.use(place, task, (context) => this.#land(context, request, push));
      else findLandable(await fetchStatus(this.#deps.relay, task), request, false);
    } catch (error) {
      if (isConflict(error)) return error.message;
      throw error;
    }
    await this.tidy(task);
    return null;
  }

  /** Ends the task's branches that are over, and removes their worktrees. */
  async tidy(task: string): Promise<void> {
    this.#findRepositories();
    const places = this.#placesOf(task);
    for (const place of places) await this.#refreshIn(place, task);
    const removals = Promise.all(places.map((place) => this.#removeWorktrees(place, task)));
    await settlesWithin(this.#deps.clock, REMOVAL_WAIT_MS, removals);
  }

  /** Catches up with what a crash cut short, what other hosts have done, and what the owner has merged with git. */
  sweep(): Promise<void> {
    return this.#deps.items.run('look for', { name: 'its tasks', run: () => this.#sweepAll() });
  }

  /** Sweeps, but waits only as long as a command's reply may. */
  async sweepBriefly(): Promise<void> {
    await settlesWithin(this.#deps.clock, REMOVAL_WAIT_MS, this.sweep());
  }

  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.sweep();
      await sleep(this.#deps.clock, SWEEP_INTERVAL_MS, signal);
    }
  }

  async #sweepAll(): Promise<void> {
    const { repositories, relay, items } = this.#deps;
    this.#findRepositories();
    const tasks: Item[] = [];
    const findTasks = async (place: RepositoryPlace): Promise<void> => {
      const all = listTasksIn(place.commonDir);
      for (let at = 0; at < all.length; at += MAX_TASKS_PER_CALL)
        for (const status of await relay.call('tasks', { ids: all.slice(at, at + MAX_TASKS_PER_CALL) }))
          tasks.push({ name: `${shortId(status.id)} in ${place.cwd}`, run: () => this.#sweepTask(place, status) });
    };
    const places = repositories.list().map((place) => ({ name: place.cwd, run: () => findTasks(place) }));
    await items.runEach('list the tasks in', places, PATIENCE_MS);
    await items.runEach('update the task', tasks, PATIENCE_MS);
  }

  /** One folder that cannot be read must not hide the other repositories. The sweep warns of it. */
  #listTasks({ commonDir }: RepositoryPlace): string[] {
    try {
      return listTasksIn(commonDir);
    } catch (err) {
      this.#deps.log.debug({ err }, "Cannot list a repository's tasks.");
      return [];
    }
  }

  /** One damaged file must not hide the other tasks. The sweep warns of it. */
  #readOpen({ commonDir }: RepositoryPlace, task: string): LocalBranch | undefined {
    try {
      return new BranchFile(commonDir, task).open;
    } catch (err) {
      this.#deps.log.debug({ err, task }, "Cannot read a task's record.");
      return undefined;
    }
  }

  #refreshIn(place: RepositoryPlace, task: string): Promise<TaskStatus> {
    return this.use(place, task, (context) => this.refresh(context));
  }

  async #sweepTask(place: RepositoryPlace, status: TaskStatus): Promise<void> {
    await this.use(place, status.id, async (context) => {
      const branches = context.file.all;
      // The status is older than the lock, so it can only show that there is nothing to do.
      if (branches.some(({ unsent }) => unsent.length > 0) || (await mayHaveEnded(context, status)))
        await this.refresh(context);
    });
    await this.#removeWorktrees(place, status.id);
  }

  async #land(context: TaskContext, request: LandRequest, push: Push): Promise<void> {
    const status = await this.refresh(context);
    const branch = context.file.open;
    const remote = findLandable(status, request, branch?.id === request.branch);
    if (!remote || !branch) return;
    const isBusy = this.isBusy(status);
    if (request.pr || hasOpenPullRequest(branch)) return push(context, branch, { ...remote, isBusy }, request);
    await this.#landings.run(context.owner.repository.commonDir, this.#deps.closed, () =>
      landBranch(context, branch, { ...remote, isBusy }, request),
    );
    await this.#settle(context, status);
  }

  #settle(context: TaskContext, status: TaskStatus, delivery?: string): Promise<void> {
    const turns = this.#deps.countTurns(context.task);
    const isInUse = delivery ? turns > 1 : turns > 0 || status.isBusy;
    return settle(context, status, { trustedKeys: this.#deps.ownerKeys().trusted, isInUse });
  }

  /** A revision that the relay refuses must not hold up an answer. It is tried again at each sweep. */
  async #logUnlessRetryable(task: string, send: () => Promise<void>): Promise<void> {
    try {
      await send();
    } catch (err) {
      if (isRetryable(err)) throw err;
      this.#deps.log.error({ err, task }, 'Cannot publish a revision. Its work is on its branch.');
    }
  }

  async #removeWorktrees(place: RepositoryPlace, task: string): Promise<void> {
    const ended = new BranchFile(place.commonDir, task).all.flatMap((it) => (it.outcome ? it.worktrees : []));
    const due = ended.filter(({ isKept }) => !isKept);
    for (const { name } of due)
      await this.#removeWorktree({ ...place, name }, task).catch((err) =>
        this.#deps.log.warn({ err, agent: name, task }, 'Cannot remove a worktree.'),
      );
    // This forgets the branches whose last worktree has gone.
    if (due.length > 0) await this.#refreshIn(place, task);
  }

  async #removeWorktree(place: RepositoryPlace, task: string): Promise<void> {
    const { findAgentPlaces, removeWorktree, removeLeftWorktree } = this.#deps;
    const agent = findAgentPlaces().find((it) => it.name === place.name && it.commonDir === place.commonDir);
    if (agent) return removeWorktree(agent.pubkey, task);
    const key = JSON.stringify([place.commonDir, place.name, task]);
    if (this.#triedLeftWorktrees.has(key)) return;
    this.#triedLeftWorktrees.add(key);
    await removeLeftWorktree(place, task);
  }

  /** An agent's repository may have been moved since its last turn. */
  #findRepositories(): void {
    for (const { pubkey: _, ...place } of this.#deps.findAgentPlaces()) this.#deps.repositories.add(place);
  }

  #placesOf(task: string): RepositoryPlace[] {
    return this.#deps.repositories.list().filter(({ commonDir }) => hasTaskIn(commonDir, task));
  }
}
