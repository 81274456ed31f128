import type { AuditChange } from '../protocol/audit.ts';
import { Directory } from '../protocol/directory.ts';
import type { ScopedEvent } from '../protocol/filter.ts';
import type { RecordReader } from './damage/record-reader.ts';
import type { Chunk } from './file-records.ts';
import { type LogEntry, logEntrySource } from './log-entry.ts';
import { type RecordTable, recordTables } from './records.ts';
import { type Journal, Rows } from './rows.ts';
import type { EventRow, RecordRow } from './schema.ts';
import type { BulkSql, RoundTrip, Statement } from './statements.ts';
import type { StepChange } from './step-records.ts';

export type NewLogEntry = Pick<LogEntry, 'event'> & Partial<Omit<LogEntry, 'seq' | 'storedAt' | 'erased'>>;

/** A record as of a commit. `row` is null if the commit removed it. */
export type RecordChange = [table: string, key: string, row: unknown];

/** A table's cache is cleared once it has more rows than this. */
const MAX_CACHED_ROWS = 50_000;
/** All keys are hex digits, UUIDs or pairs of them. Anything else came from a client and cannot match a row. */
const isKey = (value: string): boolean => /^[0-9a-z:-]{1,200}$/.test(value);

/**
 * Everything that a write can read and change. A write's function must be synchronous and pure: it is run again until
 * every stored row that it looks up has been loaded, and only the last run counts.
 */
export class UnitOfWork {
  readonly #journal: Journal = [];
  /** Every table but the log. */
  readonly records: Array<{ table: RecordTable<unknown, string>; rows: Rows<unknown, string> }> = [];

  readonly events = new Rows(logEntrySource, this.#journal);
  readonly deliveries = this.#rowsOf(recordTables.deliveries);
  readonly budgets = this.#rowsOf(recordTables.budgets);
  readonly leases = this.#rowsOf(recordTables.leases);
  readonly fileLeases = this.#rowsOf(recordTables.fileLeases);
  readonly commands = this.#rowsOf(recordTables.commands);
  readonly links = this.#rowsOf(recordTables.links);
  readonly notifiers = this.#rowsOf(recordTables.notifiers);
  readonly allowedOrigins = this.#rowsOf(recordTables.allowedOrigins);
  readonly notifications = this.#rowsOf(recordTables.notifications);
  readonly workflows = this.#rowsOf(recordTables.workflows);
  readonly runs = this.#rowsOf(recordTables.runs);
  readonly files = this.#rowsOf(recordTables.files);
  readonly uploads = this.#rowsOf(recordTables.uploads);
  readonly messageFiles = this.#rowsOf(recordTables.messageFiles);
  readonly tasks = this.#rowsOf(recordTables.tasks);
  readonly taskBranches = this.#rowsOf(recordTables.taskBranches);
  readonly revisions = this.#rowsOf(recordTables.revisions);
  readonly reminders = this.#rowsOf(recordTables.reminders);
  readonly countedTurns = this.#rowsOf(recordTables.countedTurns);
  readonly keptAnswers = this.#rowsOf(recordTables.keptAnswers);
  readonly lastAnswers = this.#rowsOf(recordTables.lastAnswers);
  readonly throttles = this.#rowsOf(recordTables.throttles);
  readonly readPositions = this.#rowsOf(recordTables.readPositions);
  readonly seenTasks = this.#rowsOf(recordTables.seenTasks);
  readonly rotations = this.#rowsOf(recordTables.rotations);
  readonly restorations = this.#rowsOf(recordTables.restorations);
  readonly lastErrors = this.#rowsOf(recordTables.lastErrors);
  readonly histories = this.#rowsOf(recordTables.histories);
  readonly dismissals = this.#rowsOf(recordTables.dismissals);
  readonly tokenUses = this.#rowsOf(recordTables.tokenUses);
  readonly retention = this.#rowsOf(recordTables.retention);
  readonly damagedRecords = this.#rowsOf(recordTables.damagedRecords);

  /** New texts for the search index, by sequence number. */
  readonly texts: Array<{ seq: number; text: string }> = [];
  /** Pieces of files to store or to remove. */
  readonly chunks: Chunk[] = [];
  readonly stepChanges: StepChange[] = [];
  /** New entries for the audit trail. */
  readonly audited: AuditChange[] = [];
  /** Ephemeral events to send once the batch has committed. */
  readonly hints: ScopedEvent[] = [];

  now = 0;
  #head = 0;
  #directory = new Directory();
  readonly #reader: RecordReader;
  /** The rows of each query that the batch has made. Null until they are loaded. */
  readonly #selected = new Map<Statement, unknown[] | null>();

  constructor(reader: RecordReader) {
    this.#reader = reader;
  }

  get head(): number {
    return this.#head;
  }

  get directory(): Directory {
    return this.#directory;
  }

  set directory(directory: Directory) {
    const before = this.#directory;
    this.#directory = directory;
    this.#journal.push(() => {
      this.#directory = before;
    });
  }

  /** Adds an event to the log. One with an empty `sig` is the relay's own, and is signed before it is stored. */
  append(fields: NewLogEntry): LogEntry {
    const { event, channel = null, audience = null, thread = null, depth = 0 } = fields;
    const { target = null, address = null, writeKey = null } = fields;
    const placed = { event, channel, audience, thread, depth, target, address, writeKey };
    const entry: LogEntry = { ...placed, seq: ++this.#head, storedAt: this.now, erased: false };
    this.#journal.push(() => this.#head--);
    this.events.put(entry);
    return entry;
  }

  /** Erases an event, and its edits with it. */
  erase(entry: LogEntry): void {
    this.events.put({ ...entry, address: null, erased: true });
  }

  /**
   * Runs a query as the database was when the batch began. Like a look-up, it finds nothing until it has been loaded.
   * Every run of the write must pass the same object.
   */
  select<Row>(query: Statement): Row[] {
    if (!this.#selected.has(query)) this.#selected.set(query, null);
    return (this.#selected.get(query) ?? []) as Row[];
  }

  /** Sets the text by which a search finds an event. */
  index(seq: number, text: string): void {
    this.texts.push({ seq, text });
    this.#journal.push(() => this.texts.pop());
  }

  putChunk(chunk: Chunk): void {
    this.chunks.push(chunk);
    this.#journal.push(() => this.chunks.pop());
  }

  changeSteps(change: StepChange): void {
    this.stepChanges.push(change);
    this.#journal.push(() => this.stepChanges.pop());
  }

  audit(change: AuditChange): void {
    this.audited.push(change);
    this.#journal.push(() => this.audited.pop());
  }

  hint(event: ScopedEvent): void {
    this.hints.push(event);
    this.#journal.push(() => this.hints.pop());
  }

  /** Makes the batch write to disk even if nothing changes. */
  forceCommit(): void {
    this.#journal.push(() => undefined);
  }

  /** Runs `work`, and undoes its changes if it throws. */
  attempt<Result>(work: () => Result): Result {
    const mark = this.#journal.length;
    try {
      return work();
    } catch (error) {
      this.#undoTo(mark);
      throw error;
    }
  }

  /** Runs `work`, loads the rows that it missed in one round trip, and runs it again, until it misses nothing. */
  async resolve<Result>(roundTrip: RoundTrip, bulk: BulkSql, work: () => Result): Promise<Result> {
    for (;;) {
      const result = work();
      const misses = [
        ...missesIn(this.events, 'select * from event', (found) => this.#reader.entries(found as EventRow[])),
        ...this.records.flatMap(({ table, rows }) =>
          missesIn(rows, `select id, body from ${table.name}`, (found) =>
            this.#reader.records(table, found as RecordRow[]),
          ),
        ),
      ];
      const queries = [...this.#selected].flatMap(([query, rows]) => (rows ? [] : query));
      if (misses.length + queries.length === 0) return result;
      const lookUps = misses.map(({ select, column, keys }) => bulk.where(select, column, keys));
      const found = await roundTrip([...lookUps, ...queries]);
      // A missed look-up returned nothing. If the database has nothing either, as for a new event, that was correct.
      const isValid = found.every((rows) => rows.length === 0);
      if (!isValid) this.#undoTo(0);
      for (const [at, { fill }] of misses.entries()) fill(found[at] ?? []);
      for (const [at, query] of queries.entries()) this.#selected.set(query, found[misses.length + at] ?? []);
      if (isValid) return result;
    }
  }

  /** Steps do not count. No node caches them, and they have a hint of their own. */
  get isChanged(): boolean {
    return this.#journal.length > this.hints.length + this.stepChanges.length;
  }

  /** Starts a batch. The cache is kept, so if another node has written, call `applyChanges` or `clearCache`. */
  begin(state: { now: number; head: number; directory: Directory }): void {
    this.now = state.now;
    this.#head = state.head;
    this.#directory = state.directory;
    for (const list of [this.#journal, this.texts, this.chunks, this.stepChanges, this.audited, this.hints])
      list.length = 0;
    this.events.clearCache();
    this.#selected.clear();
    for (const { rows } of this.records) {
      if (rows.size > MAX_CACHED_ROWS) rows.clearCache();
      if (rows.changed.size > 0) rows.changed.clear();
    }
  }

  changes(): RecordChange[] {
    return this.records.flatMap(({ table, rows }) =>
      [...rows.changed.keys()].map((key): RecordChange => [table.name, key, rows.get(key) ?? null]),
    );
  }

  applyChanges(changes: RecordChange[]): void {
    const tables = new Map<string, Rows<unknown, string>>(this.records.map(({ table, rows }) => [table.name, rows]));
    for (const [table, key, row] of changes) tables.get(table)?.applyChange(key, row ?? undefined);
  }

  clearCache(): void {
    for (const { rows } of this.records) rows.clearCache();
  }

  #undoTo(mark: number): void {
    while (this.#journal.length > mark) this.#journal.pop()?.();
  }

  #rowsOf<Row, Column extends string>(table: RecordTable<Row, Column>): Rows<Row, Column> {
    const rows = new Rows(table, this.#journal);
    this.records.push({ table, rows } as UnitOfWork['records'][number]);
    return rows;
  }
}

interface Miss {
  select: string;
  column: string;
  keys: string[];
  fill(found: unknown[]): void;
}

function missesIn<Row, Column extends string>(
  rows: Rows<Row, Column>,
  select: string,
  parse: (found: unknown[]) => Row[],
): Miss[] {
  return rows.takeWanted().map(([column, values]) => ({
    select,
    column,
    keys: values.filter(isKey),
    fill: (found) => rows.fill(column, values, parse(found)),
  }));
}
