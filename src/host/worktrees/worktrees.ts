// With `--worktree`, an agent works on each task in a folder beside the repository. The worktrees belong to the agent's
// own git store, and the host carries commits between that and the owner's repository.
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import type { Executor } from '../core/executor.ts';
import { KeptShell } from '../core/kept-shell.ts';
import { OneAtATime } from '../core/one-at-a-time.ts';
import { convertWorktree, findOldWorktrees } from './convert.ts';
import { copyCommit } from './copy-commit.ts';
import { followMove } from './follow-move.ts';
import { type Layout, worktreeIdOf } from './layout.ts';
import { OwnerRepository } from './owner-repository.ts';
import { updateStore } from './prepare.ts';
import type { Repositories } from './repositories.ts';
import { provideFiles, type SetUpCommand, type SetUpFailure, setUpWorktree } from './set-up.ts';
import type { Snapshot } from './snapshot.ts';
import { type Authorship, type Keeps, Store } from './store.ts';

export interface WorktreesDeps {
  /** Asked before each operation. Throws if the repository cannot be trusted. */
  findLayout(): Layout;
  executor: Executor;
  clock: Clock;
  log: Logger;
  /** The folders from which the host may run git. */
  trustedPath(): string;
}

type Work<Result> = (repositories: Repositories) => Promise<Result>;

/** Nothing else ends the work that follows a cancel or a stop. */
const AFTER_CANCEL_MS = 10 * SECOND;

/** One agent's worktrees, for as long as its runtime lasts. */
export class Worktrees {
  readonly #deps: WorktreesDeps;
  /** Git can fail on a worktree that another git process is creating. */
  readonly #queue = new OneAtATime();
  readonly #closing = new AbortController();
  readonly #shell: KeptShell;
  /** By worktree, the branch's tip when its last turn began. The owner's repository has that. */
  readonly #starts = new Map<string, string>();

  constructor(deps: WorktreesDeps) {
    this.#deps = deps;
    this.#shell = new KeptShell(deps.executor);
  }

  get layout(): Layout {
    return this.#deps.findLayout();
  }

  /** Makes the task's worktree at `start` if there is none, commits what is in it, and merges `commits`. */
  prepare(
    task: string,
    { start, commits, ...authorship }: Authorship & { start: string; commits: string[] },
    signal: AbortSignal,
  ): Promise<Snapshot & { isNew: boolean }> {
    const id = worktreeIdOf(task);
    return this.#run(signal, async (repositories) => {
      await updateStore(repositories);
      await this.#convertOld(repositories, id);
      const { store } = repositories;
      const isNew = await store.checkOut(id, start);
      this.#starts.set(id, start);
      const snapshot = await store.sync(id, authorship, commits, isNew);
      try {
        return { ...(snapshot.commit === start ? snapshot : await this.#copied(repositories, snapshot)), isNew };
      } catch (error) {
        // Only the agent can take a malformed or huge commit out of its history, so its turn must still run.
        await store.forgetSnapshot(id, start);
        return { ...snapshot, commit: null, problems: [messageOf(error)], isNew };
      }
    });
  }

  /** May take minutes, so it does not wait in the queue, where it would hold up the other tasks. */
  setUp(task: string, signal: AbortSignal, command?: SetUpCommand): Promise<SetUpFailure[]> {
    const options = { command, afterCancel: this.#afterCancel };
    return setUpWorktree(this.#open(this.#orClosing(signal)), worktreeIdOf(task), options).catch((error) =>
      signal.aborted ? [] : [{ task: 'set the worktree up', cause: messageOf(error) }],
    );
  }

  /** Runs a command of the owner's, whose files stay out of the snapshots. */
  async provideFiles<Result>(task: string, signal: AbortSignal, command: () => Promise<Result>): Promise<Result> {
    const results: Result[] = [];
    await provideFiles(this.#open(this.#orClosing(signal)), worktreeIdOf(task), this.#afterCancel, async () => {
      results.push(await command());
      return '';
    });
    return results[0] as Result;
  }

  /** Brings the worktree's files to the owner's repository as a commit, also after a cancel. */
  async snapshot(task: string, authorship: Authorship, hasAnswered: boolean, signal: AbortSignal): Promise<Snapshot> {
    const id = worktreeIdOf(task);
    const work: Work<Snapshot> = async (it) => {
      const snapshot = await it.store.snapshot(id, authorship, hasAnswered);
      return snapshot.commit === this.#starts.get(id) ? snapshot : this.#copied(it, snapshot);
    };
    try {
      return await this.#run(signal, work);
    } catch (error) {
      if (!signal.aborted) throw error;
      return this.#within(AFTER_CANCEL_MS, (limit) => this.#run(limit, work));
    }
  }

  /** As `snapshot`, for a worktree of an earlier release whose branch is at `tip`. Null if its folder is gone. */
  snapshotOld(
    task: string,
    { tip, ...authorship }: Authorship & { tip: string | undefined },
    signal: AbortSignal,
  ): Promise<Snapshot | null> {
    const id = worktreeIdOf(task);
    return this.#run(signal, async (repositories) => {
      const { owner, store } = repositories;
      await updateStore(repositories);
      await this.#convertOld(repositories, id);
      if (!(await store.exists(id))) return null;
      await store.checkOut(id, tip ?? (await owner.head()));
      return this.#copied(repositories, await store.snapshot(id, authorship, false));
    });
  }

  /**
   * Removes the task's worktree, and says whether it has gone. Unless `keeps` is `nothing`, `isSaved` must confirm that
   * its files are somewhere else too.
   */
  remove(
    task: string,
    { keeps, isSaved, ...authorship }: Authorship & { keeps: Keeps; isSaved(commit: string): Promise<boolean> },
    signal: AbortSignal,
  ): Promise<boolean> {
    const id = worktreeIdOf(task);
    return this.#run(signal, async (repositories) => {
      const { store } = repositories;
      await updateStore(repositories);
      if (keeps === 'nothing' || !(await store.exists(id))) return store.remove(id, 'nothing');
      const { commit, omitted } = await this.#copied(repositories, await store.sync(id, authorship, [], false));
      return commit !== null && omitted.length === 0 && (await isSaved(commit)) && store.remove(id, keeps);
    });
  }

  /** Ends what is running. */
  close(): void {
    this.#closing.abort();
    this.#shell.close();
  }

  async #copied(repositories: Repositories, snapshot: Snapshot): Promise<Snapshot> {
    if (snapshot.commit) await copyCommit(repositories, snapshot.commit);
    return snapshot;
  }

  /** One that cannot be converted stays as it is, and holds up only its own task. */
  async #convertOld(repositories: Repositories, neededId: string): Promise<void> {
    for (const old of findOldWorktrees(repositories.layout)) {
      try {
        await convertWorktree(repositories, old);
      } catch (error) {
        const message = `Cannot move the worktree ${join(repositories.layout.folder, old.id)} to the agent's own git store. Its work is untouched.`;
        if (old.id === neededId) throw new Error(`${message} Fix this, and ask again: ${messageOf(error)}`);
        this.#deps.log.warn({ err: error }, message);
      }
    }
  }

  readonly #afterCancel = (work: Work<void>): Promise<void> =>
    this.#within(AFTER_CANCEL_MS, (limit) => work(this.#open(limit)));

  #within<Result>(ms: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const limit = new AbortController();
    return work(limit.signal).finally(this.#deps.clock.after(ms, () => limit.abort()));
  }

  #orClosing(signal: AbortSignal): AbortSignal {
    return AbortSignal.any([this.#closing.signal, signal]);
  }

  async #run<Result>(given: AbortSignal, work: Work<Result>): Promise<Result> {
    const signal = this.#orClosing(given);
    const done = await this.#queue.run(signal, async () => ({ result: await work(this.#open(signal, this.#shell)) }));
    if (done) return done.result;
    throw signal.reason;
  }

  #open(signal: AbortSignal, shell?: KeptShell): Repositories {
    const { findLayout, executor } = this.#deps;
    const [layout, trustedPath] = [findLayout(), this.#deps.trustedPath()];
    followMove(layout);
    const owner = new OwnerRepository(layout.repository, trustedPath, signal);
    return { layout, owner, store: new Store(layout, executor, signal, shell), executor, trustedPath, signal };
  }
}
