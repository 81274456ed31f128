import type { Directory } from '../protocol/directory.ts';
import { isOutOfSpace } from '../protocol/disk-space.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { randomHex } from '../protocol/keys.ts';
import { AuditQueries } from './audit-trail.ts';
import type { Peers } from './cluster/peers.ts';
import { DamageQueries } from './damage/damage-queries.ts';
import { RecordReader } from './damage/record-reader.ts';
import { DeliveryQueries } from './delivery-queries.ts';
import { DueQueries } from './due-queries.ts';
import type { Engine } from './engine.ts';
import { FileQueries } from './file-queries.ts';
import { HEAD_COLUMNS } from './head-sql.ts';
import { LogQueries } from './log-queries.ts';
import { MessageQueries } from './message-queries.ts';
import { migrate } from './migrate.ts';
import { PostQueries } from './post-queries.ts';
import { loadDirectory } from './record-sql.ts';
import { RetentionQueries } from './retention/retention-queries.ts';
import { DatabaseSpace } from './retention/space.ts';
import type { Head } from './schema.ts';
import { StepQueries } from './step-queries.ts';
import { StuckQueries } from './stuck-queries.ts';
import { TaskQueries } from './task-queries.ts';
import { UnitOfWork } from './unit-of-work.ts';
import { UnreadQueries } from './unread-queries.ts';
import { UsageQueries } from './usage-queries.ts';
import { Writer, type WriterOptions } from './writer.ts';

export interface StoreOptions extends WriterOptions {
  /** A PostgreSQL URL, or the path of a SQLite file. */
  database: string;
  /** The relay's public key. A database belongs to the first workspace that opens it. */
  workspace: string;
  /** For errors that no call is waiting on, such as a dropped idle connection. */
  onError(error: Error): void;
}

export const isPostgres = (database: string): boolean => /^postgres(ql)?:\/\//i.test(database);

export async function openEngine({ database, onError }: Pick<StoreOptions, 'database' | 'onError'>): Promise<Engine> {
  if (isPostgres(database)) return (await import('./postgres.ts')).openPostgres(database, onError);
  return (await import('./sqlite.ts')).openSqlite(database);
}

async function claimHead({ writer }: Engine, workspace: string): Promise<Head> {
  const blank = {
    workspace,
    log_id: randomHex(8),
    seq: 0,
    version: 0,
    directory_version: 0,
    written_at: 0,
    clock_jumps: 0,
    only_row: 1,
  };
  await writer
    .insertInto('log_head')
    .values(blank)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const head = await writer.selectFrom('log_head').select(HEAD_COLUMNS).executeTakeFirstOrThrow();
  if (head.workspace === workspace) return head;
  const fix = 'Set WILCO_DATABASE to an empty database, or use the WILCO_HOME that created this database.';
  throw new WilcoError('conflict', `The database belongs to another workspace (${head.workspace.slice(0, 8)}). ${fix}`);
}

/** A workspace's data, on either engine. */
export class Store {
  readonly log: LogQueries;
  readonly messages: MessageQueries;
  readonly posts: PostQueries;
  readonly unread: UnreadQueries;
  readonly files: FileQueries;
  readonly deliveries: DeliveryQueries;
  readonly stuck: StuckQueries;
  readonly scheduled: DueQueries;
  readonly steps: StepQueries;
  readonly tasks: TaskQueries;
  readonly usage: UsageQueries;
  readonly audit: AuditQueries;
  readonly damage: DamageQueries;
  readonly retention: RetentionQueries;
  readonly space: DatabaseSpace;
  readonly #engine: Engine;
  readonly #records: RecordReader;
  readonly #writer: Writer;
  readonly #narrow: (directory: Directory) => Directory;

  private constructor(
    engine: Engine,
    records: RecordReader,
    writer: Writer,
    narrow = (directory: Directory): Directory => directory,
  ) {
    this.#narrow = narrow;
    this.#engine = engine;
    this.#records = records;
    this.#writer = writer;
    this.log = new LogQueries(engine, records);
    this.messages = new MessageQueries(engine.reader, records);
    this.posts = new PostQueries(engine.reader);
    this.unread = new UnreadQueries(engine);
    this.files = new FileQueries(engine.reader);
    this.deliveries = new DeliveryQueries(engine.reader, records);
    this.stuck = new StuckQueries(engine.reader, records);
    this.scheduled = new DueQueries(engine.reader, records);
    this.steps = new StepQueries(engine.reader, records);
    this.tasks = new TaskQueries(engine.reader, records);
    this.usage = new UsageQueries(engine.reader);
    this.audit = new AuditQueries(engine.reader, records);
    this.damage = new DamageQueries(engine.reader, records);
    this.retention = new RetentionQueries(engine.reader, records);
    this.space = new DatabaseSpace(engine);
  }

  static async open(options: StoreOptions): Promise<Store> {
    let engine: Engine | undefined;
    try {
      engine = await openEngine(options);
      // Start the listener first, because it ends the session of any frozen node that would block the migration.
      await engine.peers?.listen();
      await migrate(engine);
      const head = await claimHead(engine, options.workspace);
      const records = new RecordReader();
      const directory = await loadDirectory(engine.lookUp, records);
      return new Store(engine, records, new Writer(engine, records, { head, directory }, options));
    } catch (error) {
      await engine?.close();
      if (error instanceof WilcoError) throw error;
      // A URL is not shown, because it may contain a password.
      const which = isPostgres(options.database) ? 'the PostgreSQL database' : options.database;
      const why = messageOf(error);
      const fix = isOutOfSpace(error)
        ? 'Free some space on its disk, and start again.'
        : 'Check the database setting (WILCO_DATABASE).';
      throw new WilcoError('user_error', `Cannot open ${which}: ${why}. ${fix}`, { cause: error });
    }
  }

  /** The directory as of the last commit. */
  get directory(): Directory {
    return this.#narrow(this.#writer.committed.directory);
  }

  get head(): Head {
    return this.#writer.committed.head;
  }

  get peers(): Peers | undefined {
    return this.#engine.peers;
  }

  /** The database's clock, which is the relay's time on every node. */
  now(): number {
    return this.#writer.clock.now();
  }

  write<Result>(work: (data: UnitOfWork) => Result): Promise<Result> {
    return this.#writer.write(work);
  }

  /** Like `write`, for a function that changes nothing. It waits for no lock, and all its records are of one commit. */
  async read<Result>(work: (data: UnitOfWork) => Result): Promise<Result> {
    const data = new UnitOfWork(this.#records);
    // An error counts only if it is thrown in the last run, when all the data is loaded.
    function run(): () => Result {
      try {
        const result = work(data);
        return () => result;
      } catch (error) {
        return () => {
          throw error;
        };
      }
    }
    const reply = await this.#engine.withSnapshot((roundTrip) => {
      data.begin({ now: this.now(), head: this.head.seq, directory: this.directory });
      return data.resolve(roundTrip, this.#engine.bulk, run);
    });
    return reply();
  }

  /**
   * Reads the database's clock, and catches up with any commit that this node has not seen: another node's, or its own
   * if the reply was lost.
   */
  sync(): Promise<number> {
    return this.#writer.sync();
  }

  /** The ids of the links and commands that have expired, or that are due to be deleted. */
  async expiredRecords(now: number): Promise<{ links: string[]; commands: string[] }> {
    const { reader } = this.#engine;
    const links = await reader.selectFrom('link').select('id').where('due_at', '<', now).execute();
    const commands = await reader.selectFrom('command').select('id').where('kept_until', '<', now).execute();
    return { links: links.map(({ id }) => id), commands: commands.map(({ id }) => id) };
  }

  /** The same store with a narrowed directory, for a reader who may see only part of it. */
  withNarrowedDirectory(narrow: (directory: Directory) => Directory): Store {
    let last: { whole: Directory; narrowed: Directory } | undefined;
    return new Store(this.#engine, this.#records, this.#writer, (whole) => {
      if (last?.whole !== whole) last = { whole, narrowed: narrow(whole) };
      return last.narrowed;
    });
  }

  async close(): Promise<void> {
    await this.#writer.idle();
    await this.#engine.close();
  }
}
