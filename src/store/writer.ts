import type { Directory } from '../protocol/directory.ts';
import type { Placed } from '../protocol/filter.ts';
import { changesSince, KEPT_COMMITS, learnChanges, sharing } from './cluster/changes.ts';
import { coalesced } from './coalesced.ts';
import type { Engine } from './engine.ts';
import { type HeadSql, headSql, type Stamped } from './head-sql.ts';
import type { LogEntry } from './log-entry.ts';
import { loadDirectory } from './record-sql.ts';
import { addedBy, saving } from './save.ts';
import type { Head } from './schema.ts';
import { plain, type Trip } from './statements.ts';
import { UnitOfWork } from './unit-of-work.ts';

export interface Commit {
  /** In order. They follow the previous commit's with no gap, unless another node wrote in between. */
  entries: LogEntry[];
  hints: Placed[];
  head: number;
  /** How long its transaction took, in milliseconds, if it was this node's. */
  took?: number;
}

export interface WriterOptions {
  /** Signs the ids of the relay's own events. */
  sign(ids: string[]): Promise<string[]>;
  onCommit(commit: Commit): void;
}

/** What the last batch left. */
export interface Committed {
  head: Head;
  directory: Directory;
}

interface Write {
  decide(data: UnitOfWork): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const MOST_PER_BATCH = 500;
const [COMMIT, ROLLBACK] = [plain('commit'), plain('rollback')];

/** The one writer. Writes queue, and all that wait share the next transaction, so load makes batches larger. */
export class Writer {
  committed: Committed;
  /** Resolves with the database's clock, once `committed` is as new as the database was at the call. */
  readonly sync = coalesced(() => this.#follow());
  readonly #engine: Engine;
  readonly #head: HeadSql;
  readonly #options: WriterOptions;
  readonly #data = new UnitOfWork();
  readonly #queue: Write[] = [];
  /** The version that the cached facts are of. */
  #cached: number | undefined;
  /** A node that writes alone keeps its changes to itself. */
  #sharesUntil = 0;
  #draining: Promise<void> | undefined;

  constructor(engine: Engine, committed: Committed, options: WriterOptions) {
    this.#engine = engine;
    this.#head = headSql(engine);
    this.committed = committed;
    this.#options = options;
  }

  /** Resolves with what `decide` returns, once that is on disk. If `decide` throws, the rest of its batch is unharmed. */
  write<Result>(decide: (data: UnitOfWork) => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ decide, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      let writes: Write[] | undefined;
      const take = (): Write[] => (writes ??= this.#queue.splice(0, MOST_PER_BATCH));
      const began = performance.now();
      try {
        const { replies, committed } = await this.#engine.withWriter((trip) =>
          this.#transact(trip, take).catch(async (error) => {
            // On a connection that is lost this fails too, and would hide why.
            await Promise.allSettled([trip([ROLLBACK])]);
            throw error;
          }),
        );
        this.#cached = committed.head.version;
        this.#moveTo(committed);
        if (this.#data.isChanged) this.#engine.peers?.announce();
        this.#options.onCommit({
          entries: addedBy(this.#data),
          hints: [...this.#data.hints],
          head: committed.head.seq,
          took: performance.now() - began,
        });
        for (const reply of replies) reply();
      } catch (error) {
        this.#data.forget();
        for (const write of take()) write.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #follow(): Promise<number> {
    const [[row] = []] = await this.#engine.lookUp([this.#head.read]);
    const { now, ...head } = row as Stamped;
    const known = this.committed;
    if (head.version <= known.head.version) return now;
    // Only under the lock is a directory read whole. It seldom changes, so following seldom holds up a writer.
    if (head.directory_version !== known.head.directory_version) return this.write(() => now);
    this.#moveTo({ head, directory: known.directory });
    this.#options.onCommit({ entries: [], hints: [], head: head.seq });
    return now;
  }

  /** A later commit may have been seen before the reply to this node's own came. */
  #moveTo(committed: Committed): void {
    if (committed.head.version >= this.committed.head.version) this.committed = committed;
  }

  /** Three trips as a rule: to lock, to load, and to save. */
  async #transact(trip: Trip, take: () => Write[]): Promise<{ replies: Array<() => void>; committed: Committed }> {
    const data = this.#data;
    const { now, ...head } = await this.#lock(trip);
    const known = this.committed;
    const directory =
      head.directory_version === known.head.directory_version ? known.directory : await loadDirectory(trip);
    data.begin({ now, head: head.seq, directory });

    // Only now, so that all that came while it waited for the lock share it.
    const writes = take();
    const replies = await data.resolve(trip, this.#engine.bulk, () =>
      writes.map(({ decide, resolve, reject }) => {
        try {
          const result = data.attempt(() => decide(data));
          return () => resolve(result);
        } catch (error) {
          return () => reject(error);
        }
      }),
    );
    await this.#sign([...addedBy(data), ...data.hints]);
    if (!data.isChanged) {
      await trip([COMMIT]);
      return { replies, committed: { head, directory } };
    }

    const moved = {
      seq: data.head,
      version: head.version + 1,
      directory_version: head.directory_version + (data.directory === directory ? 0 : 1),
    };
    await trip([
      ...saving(this.#engine, data, { head: head.seq, directory }),
      ...(moved.version <= this.#sharesUntil ? sharing(data, moved.version) : []),
      this.#head.move(moved),
      COMMIT,
    ]);
    return { replies, committed: { head: { ...head, ...moved }, directory: data.directory } };
  }

  /** Begins the transaction, and brings the cached facts up to what others have written. */
  async #lock(trip: Trip): Promise<Stamped> {
    const cached = this.#engine.peers && this.#cached;
    const { begin, lock } = this.#head;
    const [, [row] = [], changes = []] = await trip([
      begin,
      lock,
      ...(cached === undefined ? [] : [changesSince(cached)]),
    ]);
    const head = row as Stamped;
    if (head.version === this.#cached) return head;
    if (cached !== undefined) this.#sharesUntil = head.version + KEPT_COMMITS;
    if (cached === undefined || !learnChanges(this.#data, changes, head.version - cached)) this.#data.forget();
    return head;
  }

  async #sign(placed: Placed[]): Promise<void> {
    const unsigned = placed.map(({ event }) => event).filter(({ sig }) => sig === '');
    if (unsigned.length === 0) return;
    const signatures = await this.#options.sign(unsigned.map(({ id }) => id));
    for (const [index, event] of unsigned.entries()) event.sig = signatures[index] as string;
  }
}
