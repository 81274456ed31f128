// Watches the database's disk: keeps a reserve free for open work, and reports when the disk is full anyway.

import type { Logger } from 'pino';
import { messageOf, Refusal } from '../../protocol/errors.ts';
import { formatSize } from '../../protocol/files.ts';
import { MINUTE } from '../../protocol/time.ts';
import { freeBytesInFile, freeBytesOnDisk } from '../../store/free-space.ts';
import { isPostgres, type Store } from '../../store/store.ts';

/** How long a check of the free space is cached. */
const CACHE_MS = 100;

export interface DiskOptions {
  database: string;
  /** In bytes. The default is no reserve. */
  reserve?: number;
  log: Logger;
}

export class Disk {
  readonly #store: Pick<Store, 'head'>;
  readonly #log: Logger;
  readonly #reserve: number;
  /** Null for PostgreSQL, whose disk the relay cannot inspect. */
  readonly #path: string | null;
  #lastCheck = { at: Number.NEGATIVE_INFINITY, isLow: false };
  #failure: { at: number; version: number; refusal: Refusal } | undefined;
  #loggedAt = Number.NEGATIVE_INFINITY;

  constructor(store: Pick<Store, 'head'>, { database, reserve = 0, log }: DiskOptions) {
    this.#store = store;
    this.#log = log;
    this.#reserve = reserve;
    this.#path = isPostgres(database) ? null : database;
  }

  /** On the disk. */
  freeBytes(): number | null {
    return this.#path === null ? null : freeBytesOnDisk(this.#path);
  }

  /** The refusal for new work while less than the reserve is free, or else null. */
  reserveRefusal(): Refusal | null {
    if (!this.#isLow()) return null;
    return new Refusal(
      'error',
      `the relay's disk has less than its reserve of ${formatSize(this.#reserve)} free, so it takes no new messages until there is room`,
      "Work that has started continues. Free some disk space on the relay's machine, or lower the `reserve` setting there.",
    );
  }

  checkReserve(): void {
    const refusal = this.reserveRefusal();
    if (refusal) throw refusal;
  }

  /** Records a write that failed for lack of space, and returns the refusal for its sender. */
  recordDiskFull(error: unknown): Refusal {
    const refusal = new Refusal(
      'error',
      `the relay cannot write to its database, whose disk is full or failing (${messageOf(error)})`,
      "Free some disk space on the database's machine and try again. You do not need to restart the relay.",
    );
    const at = performance.now();
    this.#failure = { at, version: this.#store.head.version, refusal };
    if (at - this.#loggedAt > MINUTE) {
      this.#loggedAt = at;
      this.#log.error({ err: error }, "the database's disk is full");
    }
    return refusal;
  }

  /** While writes fail, heartbeats cannot be stored, and that must not count as their hosts being silent. */
  wasFullWithin(ms: number): boolean {
    return this.#failure !== undefined && performance.now() - this.#failure.at < ms;
  }

  /** Why writes are refused, or null: no write has succeeded since the disk was full, or it is below the reserve. */
  writeRefusal(): Refusal | null {
    return this.#failure?.version === this.#store.head.version ? this.#failure.refusal : this.reserveRefusal();
  }

  #freeInDatabase(): number {
    try {
      return this.#path === null ? 0 : freeBytesInFile(this.#path);
    } catch (error) {
      this.#log.debug({ err: error }, 'cannot read the free space in the database');
      return 0;
    }
  }

  #isLow(): boolean {
    const at = performance.now();
    if (this.#reserve === 0 || at - this.#lastCheck.at < CACHE_MS) return this.#lastCheck.isLow;
    const freeBytes = this.freeBytes();
    const isLow = freeBytes !== null && freeBytes < this.#reserve && freeBytes + this.#freeInDatabase() < this.#reserve;
    if (isLow && !this.#lastCheck.isLow) this.#log.warn({ freeBytes }, 'the disk is below its reserve');
    if (!isLow && this.#lastCheck.isLow) this.#log.info({ freeBytes }, 'the disk is above its reserve again');
    this.#lastCheck = { at, isLow };
    return isLow;
  }
}
