import { Directory } from '../protocol/directory.ts';
import type { Placed } from '../protocol/filter.ts';
import { KEPT_COMMITS, learnChanges, shareChanges } from './cluster/changes.ts';
import { coalesced } from './coalesced.ts';
import type { Db, Engine } from './engine.ts';
import type { Entry } from './entry.ts';
import { Facts } from './facts.ts';
import { loadAll } from './record-sql.ts';
import { channels, identities } from './records.ts';
import { addedBy, save } from './save.ts';
import type { Head } from './schema.ts';

export interface Commit {
  /** In order. They follow the previous commit's with no gap, unless another node wrote in between. */
  entries: Entry[];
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
  decide(facts: Facts): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const MOST_PER_BATCH = 500;

export const loadDirectory = async (db: Db): Promise<Directory> =>
  new Directory(await loadAll(db, identities), await loadAll(db, channels));

/** The one writer. Writes queue, and all that wait share the next transaction, so load makes batches larger. */
export class Writer {
  committed: Committed;
  /** Resolves with the database's clock, once `committed` is as new as the database was at the call. */
  readonly sync = coalesced(() => this.#follow());
  readonly #engine: Engine;
  readonly #options: WriterOptions;
  readonly #facts = new Facts();
  readonly #queue: Write[] = [];
  /** The version that the cached facts are of. */
  #cached: number | undefined;
  /** A node that writes alone keeps its changes to itself. */
  #sharesUntil = 0;
  #draining: Promise<void> | undefined;

  constructor(engine: Engine, committed: Committed, options: WriterOptions) {
    this.#engine = engine;
    this.committed = committed;
    this.#options = options;
  }

  /** Resolves with what `decide` returns, once that is on disk. If `decide` throws, the rest of its batch is unharmed. */
  write<Result>(decide: (facts: Facts) => Result): Promise<Result> {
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
        const { replies, committed } = await this.#engine.writer.transaction().execute((db) => this.#run(db, take));
        this.#cached = committed.head.version;
        this.#moveTo(committed);
        if (this.#facts.isChanged) this.#engine.peers?.announce();
        this.#options.onCommit({
          entries: addedBy(this.#facts),
          hints: [...this.#facts.hints],
          head: committed.head.seq,
          took: performance.now() - began,
        });
        for (const reply of replies) reply();
      } catch (error) {
        this.#facts.forget();
        for (const write of take()) write.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #follow(): Promise<number> {
    const { reader, clock } = this.#engine;
    const query = reader.selectFrom('log_head').selectAll().select(clock.as('now'));
    const { now, ...head } = await query.executeTakeFirstOrThrow();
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

  async #run(db: Db, take: () => Write[]): Promise<{ replies: Array<() => void>; committed: Committed }> {
    const facts = this.#facts;
    const { now, ...head } = await this.#lockHead(db);
    const known = this.committed;
    if (head.version !== this.#cached) await this.#refreshFacts(db, head.version);
    const directory =
      head.directory_version === known.head.directory_version ? known.directory : await loadDirectory(db);
    facts.begin({ now, head: head.seq, directory });

    // Only now, so that all that came while it waited for the lock share it.
    const writes = take();
    const replies = await facts.resolve(db, () =>
      writes.map(({ decide, resolve, reject }) => {
        try {
          const result = facts.attempt(() => decide(facts));
          return () => resolve(result);
        } catch (error) {
          return () => reject(error);
        }
      }),
    );
    await this.#sign([...addedBy(facts), ...facts.hints]);
    if (!facts.isChanged) return { replies, committed: { head, directory } };

    await save(db, this.#engine, facts, { head: head.seq, directory });
    const moved = {
      seq: facts.head,
      version: head.version + 1,
      directory_version: head.directory_version + (facts.directory === directory ? 0 : 1),
    };
    if (moved.version <= this.#sharesUntil) await shareChanges(db, facts, moved.version);
    await db.updateTable('log_head').set(moved).execute();
    return { replies, committed: { head: { ...head, ...moved }, directory: facts.directory } };
  }

  async #refreshFacts(db: Db, version: number): Promise<void> {
    const cached = this.#engine.peers && this.#cached;
    if (cached !== undefined) this.#sharesUntil = version + KEPT_COMMITS;
    if (cached === undefined || !(await learnChanges(db, this.#facts, cached, version))) this.#facts.forget();
  }

  /** This lock is what orders the log. On SQLite the transaction has taken it already. */
  #lockHead(db: Db): Promise<Head & { now: number }> {
    const row = db.selectFrom('log_head').selectAll();
    const locked = this.#engine.name === 'postgres' ? row.forUpdate() : row;
    // The clock is read outside, and so after any wait for the lock.
    return db.selectFrom(locked.as('head')).selectAll().select(this.#engine.clock.as('now')).executeTakeFirstOrThrow();
  }

  async #sign(placed: Placed[]): Promise<void> {
    const unsigned = placed.map(({ event }) => event).filter(({ sig }) => sig === '');
    if (unsigned.length === 0) return;
    const signatures = await this.#options.sign(unsigned.map(({ id }) => id));
    for (const [index, event] of unsigned.entries()) event.sig = signatures[index] as string;
  }
}
