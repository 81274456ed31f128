// With `--worktree`, each thread works on a branch of its own, in a folder beside the repository. The worktrees belong
// to the agent's own git store, and the host carries commits between that and the owner's repository.
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import type { Executor } from '../core/executor.ts';
import { KeptShell } from '../core/kept-shell.ts';
import { OneAtATime } from '../core/one-at-a-time.ts';
import { describeFailure, describeSetUpFailure, describeWork } from './branch-line.ts';
import { removeUnusedWorktrees } from './clean-up.ts';
import { convertWorktree, findOldWorktrees } from './convert.ts';
import { type Layout, worktreeIdOf } from './layout.ts';
import { OwnerRepository } from './owner-repository.ts';
import { updateStore, updateWorktree } from './prepare.ts';
import { publishMoved, publishWorktree } from './publish.ts';
import type { Repositories } from './repositories.ts';
import { type SetUpCommand, type SetUpFailure, setUpWorktree } from './set-up.ts';
import { Store } from './store.ts';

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
const CLEAN_UP_MS = MINUTE;

/** One agent's worktrees, for as long as its runtime lasts. */
export class Worktrees {
  readonly #deps: WorktreesDeps;
  /** Git can fail on a worktree that another git process is creating. */
  readonly #queue = new OneAtATime();
  readonly #closing = new AbortController();
  readonly #shell: KeptShell;
  /** By thread, for its latest turn. */
  readonly #setUpFailures = new Map<string, SetUpFailure[]>();
  #isUsed = false;

  constructor(deps: WorktreesDeps) {
    this.#deps = deps;
    this.#shell = new KeptShell(deps.executor);
  }

  /** Notes that the executor is open, so that cleaning up starts no sandbox. */
  recordUse(): void {
    this.#isUsed = true;
  }

  /** Makes the thread's worktree ready for a turn. Returns early if `signal` aborts. */
  async prepare(thread: string, signal: AbortSignal): Promise<void> {
    const id = worktreeIdOf(thread);
    try {
      await this.#run(signal, async (repositories) => {
        const storeRefs = await updateStore(repositories);
        this.recordUse();
        await this.#convertOld(repositories, id);
        await updateWorktree(repositories, id, storeRefs);
      });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  /** May take minutes, so it does not wait in the queue, where it would hold up the other threads. */
  async setUp(thread: string, signal: AbortSignal, command?: SetUpCommand): Promise<SetUpFailure[]> {
    const repositories = this.#open(AbortSignal.any([this.#closing.signal, signal]));
    const afterCancel = (work: Work<void>): Promise<void> =>
      this.#within(AFTER_CANCEL_MS, (limit) => work(this.#open(limit)));
    const failures = await setUpWorktree(repositories, worktreeIdOf(thread), { command, afterCancel }).catch((error) =>
      signal.aborted ? [] : [{ task: 'set the worktree up', cause: messageOf(error) }],
    );
    this.#setUpFailures.set(thread, failures);
    return failures;
  }

  /**
   * Publishes the thread's commits and says where they are, after any failure of the set-up. An empty message stays
   * empty, and none is ever lost.
   */
  async appendBranchLine(thread: string, text: string, signal = this.#closing.signal): Promise<string> {
    if (text.trim() === '') return text;
    const id = worktreeIdOf(thread);
    const line = await this.#runDespite(signal, async (repositories) => {
      const { layout, store } = repositories;
      const work = await publishWorktree(repositories, id);
      const changes = await store.hasChanges(id).catch((error) => new Error(messageOf(error)));
      return describeWork(work, join(layout.folder, id), changes);
    }).catch(describeFailure);
    const notes = this.#setUpFailures.get(thread)?.map(describeSetUpFailure) ?? [];
    return [text.trimEnd(), ...notes, line].join('\n\n');
  }

  /** Brings the thread's commits to the owner's repository. */
  async publish(thread: string, signal: AbortSignal): Promise<void> {
    await this.#runDespite(signal, (it) => publishWorktree(it, worktreeIdOf(thread))).catch(this.#warnUnpublished);
  }

  async publishAll(signal: AbortSignal): Promise<void> {
    await this.#runDespite(signal, (it) => publishMoved(it, this.#warnUnpublished)).catch(this.#warnUnpublished);
  }

  /** Ends what is running, and removes the unused worktrees. Call this only when the agent has no process. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#within(CLEAN_UP_MS, (signal) => this.#queue.run(signal, () => this.#cleanUp(signal))).catch((err) =>
      this.#deps.log.warn({ err }, 'Cannot remove the unused worktrees.'),
    );
    this.#shell.close();
  }

  async #cleanUp(signal: AbortSignal): Promise<void> {
    if (!this.#isUsed) return;
    const repositories = this.#open(signal, this.#shell);
    if (findOldWorktrees(repositories.layout).length > 0) {
      await updateStore(repositories);
      await this.#convertOld(repositories);
    }
    await publishMoved(repositories, this.#warnUnpublished);
    await removeUnusedWorktrees(repositories);
  }

  /** One that cannot be converted stays as it is, and holds up only its own thread. */
  async #convertOld(repositories: Repositories, neededId?: string): Promise<void> {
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

  /** For what must happen after a cancelled turn too. It then gets a short time of its own. */
  async #runDespite<Result>(signal: AbortSignal, work: Work<Result>): Promise<Result> {
    try {
      return await this.#run(signal, work);
    } catch (error) {
      if (!signal.aborted) throw error;
      return this.#within(AFTER_CANCEL_MS, (limit) => this.#run(limit, work));
    }
  }

  readonly #warnUnpublished = (err: unknown): void =>
    this.#deps.log.warn({ err }, "Cannot bring the agent's commits to the owner's repository.");

  #within<Result>(ms: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const limit = new AbortController();
    return work(limit.signal).finally(this.#deps.clock.after(ms, () => limit.abort()));
  }

  async #run<Result>(given: AbortSignal, work: Work<Result>): Promise<Result> {
    const signal = AbortSignal.any([this.#closing.signal, given]);
    const done = await this.#queue.run(signal, async () => ({ result: await work(this.#open(signal, this.#shell)) }));
    if (done) return done.result;
    throw signal.reason;
  }

  #open(signal: AbortSignal, shell?: KeptShell): Repositories {
    const { findLayout, executor } = this.#deps;
    const [layout, trustedPath] = [findLayout(), this.#deps.trustedPath()];
    const owner = new OwnerRepository(layout.repository, trustedPath, signal);
    return { layout, owner, store: new Store(layout, executor, signal, shell), executor, trustedPath, signal };
  }
}
