// Real SQLite, in memory. It outlives the relay, and can inject a fault at a commit.
import Database from 'better-sqlite3';
import { decodeId, encodeId, runStatement } from '../../../src/store/sqlite-ids.ts';
import type { Statement } from '../../../src/store/statements.ts';
import type { SeededRandom } from './random.ts';
import type { Process, Timeline } from './timeline.ts';

export const DISK_ERROR = 'disk I/O error';

/** What happens at the next commit that changes something. */
export interface CommitFault {
  commits: boolean;
  /** While this is true, the fault skips commits that write no event and no delivery, such as an idle heartbeat's. */
  onlyMeaningfulWrites?(): boolean;
  /** Kills the relay, throws, or lets the relay believe that the commit succeeded. */
  inject(): void;
}

const never = new Promise<never>(() => undefined);

export class Disk {
  readonly database: Database.Database;
  /** The ids of the rows that have been written since the last `takeWritten`, each with its table. */
  readonly written = new Map<string, string>();
  commitFault: CommitFault | undefined;
  readonly #timeline: Timeline;
  readonly #random: SeededRandom;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #uncommitted: Array<[id: string, table: string]> = [];
  #isChanged = false;
  /** All connections share one database handle, so a reader waits rather than see what is not committed. */
  readonly #readers: Array<() => void> = [];

  constructor(timeline: Timeline, random: SeededRandom, image?: Buffer) {
    this.#timeline = timeline;
    this.#random = random;
    this.database = new Database(image);
    this.database.pragma('temp_store = memory');
  }

  /** Records from now on which events are added, and which deliveries are written. */
  watch() {
    this.database.function('note', (id: Buffer, table: string) => this.#uncommitted.push([decodeId(id), table]));
    const changes = [
      ['insert', 'event'],
      ['insert', 'delivery'],
      ['update', 'delivery'],
    ];
    for (const [verb, table] of changes)
      this.run(
        `create temp trigger ${verb}_${table} after ${verb} on ${table} begin select note(new.id, '${table}'); end`,
      );
  }

  /** The written rows as they are now, in the order in which they were written. */
  takeWritten() {
    const rows = { event: [], delivery: [] };
    for (const [id, table] of this.written) rows[table].push(...this.run(`select * from ${table} where id = ?`, [id]));
    this.written.clear();
    return rows;
  }

  run(sql: string, parameters: readonly unknown[] = []) {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql);
    this.#statements.set(sql, statement);
    if (statement.reader) return runStatement(statement, parameters);
    if (statement.run(parameters.map(encodeId)).changes > 0) this.#isChanged = true;
    return [];
  }

  /** The calls that the relay makes to its SQLite worker thread. */
  connect() {
    const process = this.#timeline.running;
    let isWriting = false;
    const query = async (sql: string, parameters: readonly unknown[]) => {
      // Time passes before a transaction, so that writes share it, and after, while its outcome is not yet known.
      if (sql.startsWith('begin')) await process.sleep(this.#random.between(0, 8));
      while (this.database.inTransaction && !isWriting) await new Promise<void>((wake) => this.#readers.push(wake));
      if (process.isDead) return never;
      if (sql !== 'commit' && sql !== 'rollback') {
        const rows = this.run(sql, parameters);
        isWriting = this.database.inTransaction;
        return rows;
      }
      if (!isWriting) return [];
      isWriting = false;
      await this.#end(sql, process);
      return [];
    };
    const trip = async (statements: Statement[]) => {
      const found = statements.map((): unknown[] => []);
      for (const [at, { sql, runs }] of statements.entries())
        for (const run of runs) found[at].push(...(await query(sql, run)));
      return found;
    };
    return { query, trip, tripInSnapshot: trip, endSnapshot: async () => undefined, close: async () => undefined };
  }

  async #end(sql: 'commit' | 'rollback', process: Process) {
    const isEligible = this.commitFault?.onlyMeaningfulWrites?.() ? this.#uncommitted.length > 0 : this.#isChanged;
    const commitFault = sql === 'commit' && isEligible ? this.commitFault : undefined;
    if (commitFault) this.commitFault = undefined;
    const isCommitted = sql === 'commit' && commitFault?.commits !== false;
    this.run(isCommitted ? 'commit' : 'rollback');
    this.#isChanged = false;
    if (!isCommitted) this.#uncommitted.length = 0;
    for (const [id, table] of this.#uncommitted.splice(0)) this.written.set(id, table);
    for (const wake of this.#readers.splice(0)) wake();
    commitFault?.inject();
    await process.sleep(this.#random.between(0, 8));
  }
}
