// Real SQLite, in memory. It outlives the relay, and can fail it at a commit.
import Database from 'better-sqlite3';
import type { Statement } from '../../../src/store/statements.ts';
import type { Dice } from './dice.ts';
import type { Process, Timeline } from './timeline.ts';

export const DISK_ERROR = 'disk I/O error';

/** What happens at the next commit that changes something. */
export interface Mishap {
  commits: boolean;
  /** While this holds, it spares the commits that write no event and no delivery, such as an idle heartbeat's. */
  isChoosy?(): boolean;
  /** It kills the relay, or throws, or lets it believe that all went well. */
  strike(): void;
}

const never = new Promise<never>(() => undefined);

export class Disk {
  readonly database: Database.Database;
  /** The ids of the rows that have been written since anyone looked, each with its table. */
  readonly written = new Map<string, string>();
  mishap: Mishap | undefined;
  readonly #timeline: Timeline;
  readonly #dice: Dice;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #uncommitted: Array<[id: string, table: string]> = [];
  #isChanged = false;
  /** The connections are one underneath, so a reader waits rather than see what is not committed. */
  readonly #readers: Array<() => void> = [];

  constructor(timeline: Timeline, dice: Dice, image?: Buffer) {
    this.#timeline = timeline;
    this.#dice = dice;
    this.database = new Database(image);
    this.database.pragma('temp_store = memory');
    this.database.function('unixepoch', { varargs: true }, () => (timeline.now + 0.5) / 1000);
  }

  /** Notes from now on which events are added, and which deliveries are written. */
  watch() {
    this.database.function('note', (id: string, table: string) => this.#uncommitted.push([id, table]));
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

  /** Those rows as they are now, in the order in which they were written. */
  takeWritten() {
    const rows = { event: [], delivery: [] };
    for (const [id, table] of this.written) rows[table].push(...this.run(`select * from ${table} where id = ?`, [id]));
    this.written.clear();
    return rows;
  }

  run(sql: string, parameters: readonly unknown[] = []) {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql);
    this.#statements.set(sql, statement);
    if (statement.reader) return statement.all(parameters);
    if (statement.run(parameters).changes > 0) this.#isChanged = true;
    return [];
  }

  /** What the relay asks of a thread for SQLite. */
  connect() {
    const process = this.#timeline.running;
    let isWriting = false;
    const query = async (sql: string, parameters: readonly unknown[]) => {
      // Time passes before a transaction, so that writes share it, and after, while its outcome is not yet known.
      if (sql.startsWith('begin')) await process.sleep(this.#dice.between(0, 8));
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
    return { query, trip, close: async () => undefined };
  }

  async #end(sql: 'commit' | 'rollback', process: Process) {
    const isPrey = this.mishap?.isChoosy?.() ? this.#uncommitted.length > 0 : this.#isChanged;
    const mishap = sql === 'commit' && isPrey ? this.mishap : undefined;
    if (mishap) this.mishap = undefined;
    const isKept = sql === 'commit' && mishap?.commits !== false;
    this.run(isKept ? 'commit' : 'rollback');
    this.#isChanged = false;
    if (!isKept) this.#uncommitted.length = 0;
    for (const [id, table] of this.#uncommitted.splice(0)) this.written.set(id, table);
    for (const wake of this.#readers.splice(0)) wake();
    mishap?.strike();
    await process.sleep(this.#dice.between(0, 8));
  }
}
