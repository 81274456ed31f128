// The database's disk: the reserve that is kept for open work, and what is said once it is full all the same.
import { statfsSync } from 'node:fs';
import type { Logger } from 'pino';
import { messageOf, Refusal } from '../../protocol/errors.ts';
import { formatSize } from '../../protocol/files.ts';
import { MINUTE } from '../../protocol/time.ts';
import { isPostgres, type Store } from '../../store/store.ts';

/** How long one look at the free space serves. */
const FRESH_FOR = 100;

export interface DiskOptions {
  database: string;
  /** In bytes; by default none. */
  reserve?: number;
  log: Logger;
}

export class Disk {
  readonly #store: Pick<Store, 'head'>;
  readonly #log: Logger;
  readonly #reserve: number;
  /** Null for PostgreSQL, whose disk cannot be seen from here. */
  readonly #path: string | null;
  #look = { at: Number.NEGATIVE_INFINITY, isShort: false };
  #failure: { at: number; version: number; refusal: Refusal } | undefined;
  #loggedAt = Number.NEGATIVE_INFINITY;

  constructor(store: Pick<Store, 'head'>, { database, reserve = 0, log }: DiskOptions) {
    this.#store = store;
    this.#log = log;
    this.#reserve = reserve;
    this.#path = isPostgres(database) ? null : database;
  }

  freeBytes(): number | null {
    if (this.#path === null) return null;
    const { bavail, bsize } = statfsSync(this.#path);
    return bavail * bsize;
  }

  /** The refusal that new work gets, while less than the reserve is free. */
  shortage(): Refusal | null {
    if (!this.#isShort()) return null;
    return new Refusal(
      'error',
      `the relay's disk has less than its reserve of ${formatSize(this.#reserve)} free, so it takes no new messages until there is room`,
      "Open work goes on. Make room on the relay's machine, or lower the `reserve` setting there.",
    );
  }

  checkReserve(): void {
    const shortage = this.shortage();
    if (shortage) throw shortage;
  }

  /** Takes note of a write that found no room, and gives what its sender is told. */
  overflowed(error: unknown): Refusal {
    const refusal = new Refusal(
      'error',
      `the relay cannot write to its database, whose disk is full or failing (${messageOf(error)})`,
      "Make room on the database's machine, and try again. The relay needs no restart.",
    );
    const at = performance.now();
    this.#failure = { at, version: this.#store.head.version, refusal };
    if (at - this.#loggedAt > MINUTE) {
      this.#loggedAt = at;
      this.#log.error({ err: error }, 'the database has no room for writes');
    }
    return refusal;
  }

  /** A heartbeat that could not be stored is no silence of its host's. */
  hasOverflowedWithin(ms: number): boolean {
    return this.#failure !== undefined && performance.now() - this.#failure.at < ms;
  }

  /** Why writes are refused: no write has gone in since one found no room, or the reserve is reached. */
  trouble(): Refusal | null {
    return this.#failure?.version === this.#store.head.version ? this.#failure.refusal : this.shortage();
  }

  #isShort(): boolean {
    const at = performance.now();
    if (this.#reserve === 0 || at - this.#look.at < FRESH_FOR) return this.#look.isShort;
    const freeBytes = this.freeBytes();
    const isShort = freeBytes !== null && freeBytes < this.#reserve;
    if (isShort && !this.#look.isShort) this.#log.warn({ freeBytes }, 'the disk is below its reserve');
    if (!isShort && this.#look.isShort) this.#log.info({ freeBytes }, 'the disk is above its reserve again');
    this.#look = { at, isShort };
    return isShort;
  }
}
