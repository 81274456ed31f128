// With `--worktree`, an agent works on each task in a folder beside the repository. The worktrees belong to the agent's
// own git store, and the host carries commits between that and the owner's repository.
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import type { Executor } from '../core/executor.ts';
import { KeptShell } from '../core/kept-shell.ts';
import { OneAtATimeByKey } from '../core/one-at-a-time.ts';
import { convertWorktree, findOldWorktrees } from './convert.ts';
import { copyCommit } from './copy-commit.ts';
import { followMove } from './follow-move.ts';
import { type Layout, worktreeIdOf } from './layout.ts';
import { OwnerRepository } from './owner-repository.ts';
import { updateStore } from './prepare.ts';
import type { Repositories } from './repositories.ts';
import { runCheck, type SetUpCommand, type SetUpFailure, setUpWorktree } from './set-up.ts';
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
const STORE = 'store';

/** One agent's worktrees, for as long as its runtime lasts. */
export class Worktrees {
  readonly #deps: WorktreesDeps;
  /** By worktree, and `STORE` for the steps that change what all of them share. */
  readonly #locks = new OneAtATimeByKey();
  readonly #closing = new AbortController();
  readonly #idleShells: KeptShell[] = [];
  /** By worktree, the branch's tip when its last turn began. The owner's repository has that. */
  readonly #starts = new Map<string, string>();

  constructor(deps: WorktreesDeps) {
    this.#deps = deps;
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
    return this.#run(id, signal, async (repositories) => {
      const { store } = repositories;
      await this.#updateStore(repositories, id);
      const isNew = await this.#checkOut(repositories, id, start);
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

  setUp(task: string, signal: AbortSignal, command?: SetUpCommand): Promise<SetUpFailure[]> {
    const options = { command, afterCancel: this.#afterCancel };
    return setUpWorktree(this.#open(this.#orClosing(signal)), worktreeIdOf(task), options).catch((error) =>
      signal.aborted ? [] : [{ task: 'set the worktree up', cause: messageOf(error) }],
    );
  }

  /** Runs the owner's check, and undoes its changes. */
  check<Result>(task: string, signal: AbortSignal, command: () => Promise<Result>): Promise<Result> {
    return runCheck(this.#open(this.#orClosing(signal)), worktreeIdOf(task), this.#afterCancel, command);
  }

  /** Brings the worktree's files to the owner's repository as a commit, also after a cancel. */
  async snapshot(task: string, authorship: Authorship, hasAnswered: boolean, signal: AbortSignal): Promise<Snapshot> {
    const id = worktreeIdOf(task);
    const work: Work<Snapshot> = async (it) => {
      const snapshot = await it.store.snapshot(id, authorship, hasAnswered);
      return snapshot.commit === this.#starts.get(id) ? snapshot : this.#copied(it, snapshot);
    };
    try {
      return await this.#run(id, signal, work);
    } catch (error) {
      if (!signal.aborted) throw error;
      return this.#within(AFTER_CANCEL_MS, (limit) => this.#run(id, limit, work));
    }
  }

  /** As `snapshot`, for a worktree of an earlier release whose branch is at `tip`. Null if its folder is gone. */
  snapshotOld(
    task: string,
    { tip, ...authorship }: Authorship & { tip: string | undefined },
    signal: AbortSignal,
  ): Promise<Snapshot | null> {
    const id = worktreeIdOf(task);
    return this.#run(id, signal, async (repositories) => {
      const { owner, store } = repositories;
      await this.#updateStore(repositories, id);
      if (!(await store.exists(id))) return null;
      await this.#checkOut(repositories, id, tip ?? (await owner.head()));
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
    const isAllSaved: Work<boolean> = async (it) => {
      const { commit, omitted } = await this.#copied(it, await it.store.sync(id, authorship, [], false));
      return commit !== null && omitted.length === 0 && isSaved(commit);
    };
    return this.#run(id, signal, async (repositories) => {
      const { store } = repositories;
      await this.#inStore(repositories, updateStore);
      const mayHaveWork = keeps !== 'nothing' && (await store.exists(id));
      if (mayHaveWork && !(await isAllSaved(repositories))) return false;
      const isGone = await store.remove(id, mayHaveWork ? keeps : 'nothing');
      if (isGone) await this.#inStore(repositories, () => store.forget(id));
      return isGone;
    });
  }

  /** Ends what is running. */
  close(): void {
    this.#closing.abort();
    for (const shell of this.#idleShells.splice(0)) shell.close();
  }

  #updateStore(repositories: Repositories, id: string): Promise<void> {
    return this.#inStore(repositories, () => updateStore(repositories).then(() => this.#convertOld(repositories, id)));
  }

  async #checkOut(repositories: Repositories, id: string, start: string): Promise<boolean> {
    const { store } = repositories;
    const isNew = await this.#inStore(repositories, () => store.add(id, start));
    if (isNew) await store.fill(id);
    return isNew;
  }

  /** Git can fail on a worktree that another git process is adding. No filter runs in these steps, so none can hang. */
  #inStore<Result>(repositories: Repositories, work: Work<Result>): Promise<Result> {
    return this.#locks.run(STORE, repositories.signal, () => work(repositories));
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

  /** Runs `work` with the worktree's lock, and a shell to itself. */
  #run<Result>(id: string, given: AbortSignal, work: Work<Result>): Promise<Result> {
    const signal = this.#orClosing(given);
    return this.#locks.run(id, signal, async () => {
      const shell = this.#idleShells.pop() ?? new KeptShell(this.#deps.executor);
      try {
        return await work(this.#open(signal, shell));
      } finally {
        if (this.#closing.signal.aborted) shell.close();
        else this.#idleShells.push(shell);
      }
    });
  }

  #open(signal: AbortSignal, shell?: KeptShell): Repositories {
    const { findLayout, executor } = this.#deps;
    const [layout, trustedPath] = [findLayout(), this.#deps.trustedPath()];
    followMove(layout);
    const owner = new OwnerRepository(layout.repository, trustedPath, signal);
    return { layout, owner, store: new Store(layout, executor, signal, shell), executor, trustedPath, signal };
  }
}
