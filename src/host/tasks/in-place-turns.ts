// Makes a revision of what changes during each turn of an agent without a worktree. Nothing here can fail a turn.
import { join, sep } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import { digest } from '../../protocol/event.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import type { Executor } from '../core/executor.ts';
import { KeptShell } from '../core/kept-shell.ts';
import { OneAtATime } from '../core/one-at-a-time.ts';
import type { InPlaceOutbox } from './in-place-outbox.ts';
import { type Checkout, InPlaceSnapshots, type SnapshotsDeps } from './in-place-snapshots.ts';

type TurnIds = Pick<Turn, 'agent' | 'task' | 'delivery'>;

/** A turn whose changes are being recorded. */
export interface Recording {
  turn: TurnIds;
  directory: string;
  snapshots: InPlaceSnapshots;
  /** The tree up to which its changes are saved. */
  base: string;
  /** Whether something other than this turn is known to have had the chance to change the files. */
  isShared: boolean;
  saves: OneAtATime;
}

export interface InPlaceTurnsDeps {
  /** Undefined if the agent's directory is not in a project's repository. */
  findCheckout(): Checkout | undefined;
  /** Where the agent can write. */
  folder: string;
  executor: Executor;
  outbox: InPlaceOutbox;
  /** Those of all of the host's agents. */
  recordings: Set<Recording>;
  log: Logger;
}

/** The agent's prompt waits for the first snapshot, and a cancel or a stop for the last. */
const [BEGIN_MS, SAVE_MS, AFTER_CANCEL_MS] = [15 * SECOND, MINUTE, 10 * SECOND];
/** The length of a commit's id. */
const REVISION_LENGTH = 40;
const SHARED = '[Other work went on in the same directory during this turn, so its diff may include that too.]';

const overlaps = (one: string, other: string): boolean =>
  (one + sep).startsWith(other + sep) || (other + sep).startsWith(one + sep);

export class InPlaceTurns {
  readonly #deps: InPlaceTurnsDeps;
  readonly #shell: KeptShell;
  readonly #queue = new OneAtATime();
  /** Once a snapshot has taken too long, no later turn of this runtime waits for another. */
  #isTooSlow = false;

  constructor(deps: InPlaceTurnsDeps) {
    this.#deps = deps;
    this.#shell = new KeptShell(deps.executor);
  }

  /** Undefined if the turn gets no diff. `onProblem` is told why, unless there is simply no repository. */
  async begin(turn: TurnIds, signal: AbortSignal, onProblem: (text: string) => void): Promise<Recording | undefined> {
    const { findCheckout, folder, executor, recordings } = this.#deps;
    let [limit, snapshots]: [AbortSignal?, InPlaceSnapshots?] = [];
    try {
      const checkout = findCheckout();
      if (!checkout) return undefined;
      if (this.#isTooSlow) throw new Error('git takes too long there');
      limit = AbortSignal.timeout(BEGIN_MS);
      snapshots = new InPlaceSnapshots({ executor, withShell: this.#withShell }, checkout, join(folder, turn.delivery));
      const { tree, isResumed } = await snapshots.begin(AbortSignal.any([signal, limit]));
      const directory = join(checkout.root, checkout.subfolder);
      const recording = { turn, directory, snapshots, base: tree, isShared: isResumed, saves: new OneAtATime() };
      for (const other of recordings)
        if (overlaps(other.directory, directory)) other.isShared = recording.isShared = true;
      recordings.add(recording);
      return recording;
    } catch (error) {
      this.#isTooSlow ||= limit?.aborted === true;
      const cause = this.#isTooSlow ? 'git takes too long there' : messageOf(error);
      if (!signal.aborted) onProblem(`This turn gets no diff, because its directory cannot be recorded: ${cause}`);
      if (snapshots) await this.#remove(snapshots);
      return undefined;
    }
  }

  /** Saves the turn's last changes, and returns the lines that its answer ends with. */
  async end(recording: Recording, signal: AbortSignal): Promise<string[]> {
    const lines = await this.#save(recording, signal.aborted ? AFTER_CANCEL_MS : SAVE_MS);
    this.#deps.recordings.delete(recording);
    void this.#remove(recording.snapshots);
    return lines;
  }

  /** For an answer that is sent with a tool, while its turn goes on. Its revision gets to the relay first. */
  async completeAnswer({ delivery, task }: TurnIds, text: string): Promise<string> {
    const { recordings, outbox } = this.#deps;
    const recording = [...recordings].find(({ turn }) => turn.delivery === delivery);
    const lines = recording ? await this.#save(recording, SAVE_MS) : [];
    await outbox.send(task);
    return lines.length > 0 ? [text.trimEnd(), ...lines].join('\n\n') : text;
  }

  /** Waits for the last turn's snapshots to be removed. */
  async close(): Promise<void> {
    await this.#queue.run(AbortSignal.timeout(AFTER_CANCEL_MS), async () => undefined);
    this.#shell.close();
  }

  async #save(recording: Recording, timeLimitMs: number): Promise<string[]> {
    const { turn, snapshots, saves } = recording;
    const { agent, task, delivery } = turn;
    const limit = AbortSignal.timeout(timeLimitMs);
    const save = async (): Promise<string[]> => {
      const [base, tree] = [recording.base, await snapshots.take(limit)];
      if (tree === base) return [];
      // The same changes get the same id, so a crash cannot double them.
      const commit = digest(`${delivery}:${base}:${tree}`).slice(0, REVISION_LENGTH);
      await this.#deps.outbox.save({
        agent,
        task,
        delivery,
        commit,
        base,
        diff: await snapshots.diff(base, tree, limit),
      });
      recording.base = tree;
      await snapshots.moveBase(tree, limit);
      return recording.isShared ? [SHARED] : [];
    };
    try {
      return (await saves.run(limit, save)) ?? [];
    } catch (err) {
      this.#deps.log.warn({ err, delivery }, "Cannot make a turn's diff.");
      return ['[Wilco could not make a diff of this turn. Run `git status` in its directory.]'];
    }
  }

  async #remove(snapshots: InPlaceSnapshots): Promise<void> {
    await snapshots
      .end(AbortSignal.timeout(AFTER_CANCEL_MS))
      .catch((err) => this.#deps.log.debug({ err }, "Cannot remove a turn's snapshots."));
  }

  readonly #withShell: SnapshotsDeps['withShell'] = async (signal, work) => {
    const done = await this.#queue.run(signal, async () => ({ result: await work(this.#shell) }));
    if (done) return done.result;
    throw signal.reason;
  };
}
