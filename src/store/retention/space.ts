// Gives the space of deleted rows back to the disk. PostgreSQL cannot do that without locking a table, so it only reuses it.
import { sql } from 'kysely';
import { formatSize } from '../../protocol/files.ts';
import type { Space } from '../../protocol/retention.ts';
import type { Engine } from '../engine.ts';
import { freeBytesOnDisk } from '../free-space.ts';
import { type RoundTrip, rawStatement } from '../statements.ts';

/** What `pragma auto_vacuum` says of a file whose free pages can be cut off. */
const INCREMENTAL = 2;
const PAGES_PER_STEP = 500;
/** New rows soon fill fewer free pages than this. */
const MIN_FREE_PAGES = 64;
const MERGED_PAGES_PER_STEP = 100;

type Counted = { count: number };

interface FileState {
  /** Empty for a database in memory. */
  path: string;
  mode: number;
  pages: number;
  freePages: number;
  pageBytes: number;
}

const FILE_STATE = rawStatement(`select file as path, auto_vacuum as mode, page_count as pages,
    freelist_count as freePages, page_size as pageBytes
  from pragma_database_list, pragma_auto_vacuum, pragma_page_count, pragma_freelist_count, pragma_page_size
  where name = 'main'`);

const readFileState = async (roundTrip: RoundTrip): Promise<FileState> =>
  (await roundTrip([FILE_STATE]))[0]?.[0] as FileState;

/** The file shrinks only at a checkpoint. That must not wait long for a backup, since every write waits meanwhile. */
async function checkpoint(roundTrip: RoundTrip): Promise<boolean> {
  const pragma = async <Row>(text: string): Promise<Row> =>
    (await roundTrip([rawStatement(`pragma ${text}`)]))[0]?.[0] as Row;
  const { timeout } = await pragma<{ timeout: number }>('busy_timeout');
  await pragma('busy_timeout = 50');
  try {
    return (await pragma<{ busy: number }>('wal_checkpoint(truncate)')).busy === 0;
  } finally {
    await pragma(`busy_timeout = ${timeout}`);
  }
}

/** FTS5 only marks a deleted row, until it next merges that part of its index. Resolves to true if there is more to merge. */
async function mergeSearchIndex(roundTrip: RoundTrip): Promise<boolean> {
  const changes = rawStatement('select total_changes() as count');
  const merge = rawStatement(
    `insert into event_search (event_search, rank) values ('merge', ${MERGED_PAGES_PER_STEP})`,
  );
  const [[before], , [after]] = (await roundTrip([changes, merge, changes])) as [[Counted], [], [Counted]];
  return after.count - before.count > 1;
}

async function cutFreePages(roundTrip: RoundTrip, pages: number): Promise<void> {
  // The pragma frees a page at each step, and the driver steps only once through a statement that has no columns.
  const cut = { sql: 'pragma incremental_vacuum(1)', runs: Array.from({ length: pages }, () => []) };
  try {
    await roundTrip([rawStatement('begin immediate'), cut, rawStatement('commit')]);
  } catch (error) {
    await roundTrip([rawStatement('rollback')]);
    throw error;
  }
}

export class DatabaseSpace {
  readonly #engine: Engine;
  #awaitsCheckpoint = false;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async measure(): Promise<Space> {
    const { name: engine, reader, lookUp } = this.#engine;
    if (engine === 'postgres') {
      const { rows } = await sql<{ bytes: number }>`select pg_database_size(current_database()) as bytes`.execute(
        reader,
      );
      return { engine, bytes: rows[0]?.bytes ?? 0, shrinks: false };
    }
    const { mode, pages, pageBytes } = await readFileState(lookUp);
    return { engine, bytes: pages * pageBytes, shrinks: mode === INCREMENTAL };
  }

  /**
   * Rewrites a SQLite file of an earlier release, so that it can shrink from then on. That stops all writes and cannot
   * be done in steps, so call it before serving anyone. If it throws, the file is as it was.
   */
  async makeShrinkable(onRewrite: () => void): Promise<void> {
    if (this.#engine.name !== 'sqlite') return;
    await this.#engine.withWriter(async (roundTrip) => {
      const { path, mode, pages, freePages, pageBytes } = await readFileState(roundTrip);
      if (mode === INCREMENTAL || path === '') return;
      // The migrations have just left most of the database in the WAL as well.
      await checkpoint(roundTrip);
      // One copy goes to a temporary file, and one to the WAL.
      const needed = 2 * (pages - freePages) * pageBytes;
      if (freeBytesOnDisk(path) < needed) throw new Error(`that needs ${formatSize(needed)} free on the disk`);
      onRewrite();
      try {
        await roundTrip([rawStatement('pragma auto_vacuum = incremental'), rawStatement('vacuum')]);
      } finally {
        await checkpoint(roundTrip);
      }
    });
  }

  /** Does a small part of the work, between two of the writer's batches. Resolves to true if there is more. */
  async shrink(): Promise<boolean> {
    if (this.#engine.name !== 'sqlite') return false;
    return this.#engine.withWriter(async (roundTrip) => {
      // While a backup reads, every step would only add to the WAL.
      if (this.#awaitsCheckpoint && !(await checkpoint(roundTrip))) return false;
      this.#awaitsCheckpoint = false;
      if (await mergeSearchIndex(roundTrip)) return true;
      const { mode, freePages } = await readFileState(roundTrip);
      if (mode !== INCREMENTAL || freePages < MIN_FREE_PAGES) return false;
      await cutFreePages(roundTrip, Math.min(freePages, PAGES_PER_STEP));
      this.#awaitsCheckpoint = true;
      return true;
    });
  }
}
