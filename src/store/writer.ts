import type { ClockJump } from '../ledger/clock-jump.ts';
import type { Directory } from '../protocol/directory.ts';
import type { ScopedEvent } from '../protocol/filter.ts';
import { DatabaseClock, type Reading } from './clock/database-clock.ts';
import { findTimedRows, shiftTimes } from './clock/shift-times.ts';
import {
  applySharedChanges,
  changesSince,
  MAX_SHARED_COMMITS,
  shareChanges,
  shareDirectory,
  updateDirectory,
} from './cluster/changes.ts';
import { coalesced } from './coalesced.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Engine } from './engine.ts';
import { type HeadSql, type HeadWithClock, headSql } from './head-sql.ts';
import type { LogEntry } from './log-entry.ts';
import { loadDirectory } from './record-sql.ts';
import { addedEntries, saveStatements } from './save.ts';
import type { Head } from './schema.ts';
import { type RoundTrip, rawStatement } from './statements.ts';
import { stepStatements } from './step-records.ts';
import { UnitOfWork } from './unit-of-work.ts';

export interface Commit {
  /** In order. They follow the previous commit's with no gap, unless another node wrote in between. */
  entries: LogEntry[];
  hints: ScopedEvent[];
  head: number;
  /** How long the transaction took, in milliseconds, if this node made the commit. */
  took?: number;
  /** Set if this node's commit has adjusted the stored times to a jump of the clock. */
  jump?: ClockJump | null;
  /** Set if this node has changed something. The next batch reuses `data`, so it must be read at once. */
  written?: { version: number; data: UnitOfWork };
}

export interface WriterOptions {
  /** Signs the ids of the relay's own events. */
  sign(ids: string[]): Promise<string[]>;
  onCommit(commit: Commit): void;
}

/** The state after the last batch. */
export interface Committed {
  head: Head;
  directory: Directory;
}

interface Write {
  work(data: UnitOfWork): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const MAX_BATCH_SIZE = 500;
const [COMMIT, ROLLBACK] = [rawStatement('commit'), rawStatement('rollback')];

/** The single writer. Writes queue up, and all waiting writes share the next transaction, so batches grow with load. */
export class Writer {
  committed: Committed;
  /** Catches `committed` up with the database as of the call, and resolves with the database's clock. */
  readonly sync = coalesced(() => this.#catchUp());
  readonly clock = new DatabaseClock();
  readonly #engine: Engine;
  readonly #records: RecordReader;
  readonly #head: HeadSql;
  readonly #options: WriterOptions;
  readonly #data: UnitOfWork;
  readonly #queue: Write[] = [];
  /** The version that the cached rows belong to. */
  #cached: number | undefined;
  /** Changes are shared up to this version. It rises only when another node writes, so a lone node shares nothing. */
  #sharesUntil = 0;
  #draining: Promise<void> | undefined;

  constructor(engine: Engine, records: RecordReader, committed: Committed, options: WriterOptions) {
    this.#data = new UnitOfWork(records);
    this.#engine = engine;
    this.#records = records;
    this.#head = headSql(engine);
    this.committed = committed;
    this.#options = options;
  }

  /**
   * Resolves with the result of `work` once its changes are on disk. If it throws, the rest of the batch still commits.
   */
  write<Result>(work: (data: UnitOfWork) => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ work, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      let writes: Write[] | undefined;
      const take = (): Write[] => (writes ??= this.#queue.splice(0, MAX_BATCH_SIZE));
      const began = performance.now();
      try {
        const { replies, committed, jump } = await this.#engine.withWriter((roundTrip) =>
          this.#transact(roundTrip, take).catch(async (error) => {
            // On a lost connection the rollback fails too, and that must not hide the original error.
            await Promise.allSettled([roundTrip([ROLLBACK])]);
            throw error;
          }),
        );
        this.#cached = committed.head.version;
        this.#moveTo(committed);
        if (this.#data.isChanged) this.#engine.peers?.announceCommit();
        this.#options.onCommit({
          entries: addedEntries(this.#data),
          hints: [...this.#data.hints],
          head: committed.head.seq,
          took: performance.now() - began,
          jump,
          ...(this.#data.isChanged && { written: { version: committed.head.version, data: this.#data } }),
        });
        for (const reply of replies) reply();
      } catch (error) {
        this.#data.clearCache();
        for (const write of take()) write.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #catchUp(): Promise<number> {
    const finishReading = this.clock.beginReading();
    const [[row] = []] = await this.#engine.lookUp([this.#head.read]);
    const { now, head, jump } = finishReading(row as HeadWithClock);
    if (jump) return this.write((data) => data.now);
    const known = this.committed;
    if (head.version <= known.head.version) return now;
    // The directory can be read consistently only under the lock. It seldom changes, so this seldom blocks a writer.
    if (head.directory_version !== known.head.directory_version) return this.write(() => now);
    this.#moveTo({ head, directory: known.directory });
    this.#options.onCommit({ entries: [], hints: [], head: head.seq });
    return now;
  }

  /** This node may have seen a later commit before the reply to its own commit arrived. */
  #moveTo(committed: Committed): void {
    if (committed.head.version >= this.committed.head.version) this.committed = committed;
  }

  /** Usually takes three round trips: to lock, to load, and to save. */
  async #transact(
    roundTrip: RoundTrip,
    take: () => Write[],
  ): Promise<{ replies: Array<() => void>; committed: Committed; jump: ClockJump | null }> {
    const data = this.#data;
    const { now, head, jump } = await this.#lock(roundTrip);
    const directory = await this.#directoryAt(roundTrip, head.directory_version);
    data.begin({ now, head: head.seq, directory });
    const timed = jump && (await findTimedRows(roundTrip));

    // Take the writes only now, so that all that arrived during the wait for the lock share this transaction.
    const writes = take();
    const replies = await data.resolve(roundTrip, this.#engine.bulk, () => {
      if (jump && timed) {
        shiftTimes(data, timed, jump);
        data.forceCommit();
      }
      return writes.map(({ work, resolve, reject }) => {
        try {
          const result = data.attempt(() => work(data));
          return () => resolve(result);
        } catch (error) {
          return () => reject(error);
        }
      });
    });
    await this.#sign([...addedEntries(data), ...data.hints]);
    const steps = data.stepChanges.flatMap((change) => stepStatements(this.#engine.bulk, change));
    if (!data.isChanged) {
      await roundTrip([...steps, COMMIT]);
      return { replies, committed: { head, directory }, jump };
    }

    const moved = {
      seq: data.head,
      version: head.version + 1,
      directory_version: head.directory_version + (data.directory === directory ? 0 : 1),
      written_at: now,
      clock_jumps: head.clock_jumps + (jump ? 1 : 0),
    };
    await roundTrip([
      ...saveStatements(this.#engine, data, { head: head.seq, directory }),
      ...steps,
      ...(moved.version <= this.#sharesUntil ? shareChanges(data, moved.version) : []),
      ...((jump && this.#engine.peers?.dropTimesAfter(now)) ?? []),
      ...(this.#engine.peers ? shareDirectory(directory, data.directory, moved.directory_version) : []),
      this.#head.move(moved),
      COMMIT,
    ]);
    return { replies, committed: { head: { ...head, ...moved }, directory: data.directory }, jump };
  }

  async #directoryAt(roundTrip: RoundTrip, version: number): Promise<Directory> {
    const { head, directory } = this.committed;
    if (version === head.directory_version) return directory;
    const updated =
      this.#engine.peers && (await updateDirectory(roundTrip, directory, head.directory_version, version));
    return updated ?? loadDirectory(roundTrip, this.#records);
  }

  /** Begins the transaction, and updates the cache with what other nodes have written. */
  async #lock(roundTrip: RoundTrip): Promise<Reading> {
    const cached = this.#engine.peers && this.#cached;
    const { begin, lock } = this.#head;
    const finishReading = this.clock.beginReading();
    const [, [row] = [], changes = []] = await roundTrip([
      begin,
      lock,
      ...(cached === undefined ? [] : [changesSince(cached)]),
    ]);
    const reading = finishReading(row as HeadWithClock);
    const { head } = reading;
    if (head.version === this.#cached) return reading;
    if (cached !== undefined) this.#sharesUntil = head.version + MAX_SHARED_COMMITS;
    if (cached === undefined || !applySharedChanges(this.#data, changes, head.version - cached))
      this.#data.clearCache();
    return reading;
  }

  async #sign(events: ScopedEvent[]): Promise<void> {
    const unsigned = events.map(({ event }) => event).filter(({ sig }) => sig === '');
    if (unsigned.length === 0) return;
    const signatures = await this.#options.sign(unsigned.map(({ id }) => id));
    for (const [index, event] of unsigned.entries()) event.sig = signatures[index] as string;
  }
}
