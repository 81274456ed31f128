// The connection on which a node listens to the other nodes. It is never idle, so it also detects a lost PostgreSQL.
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import type { Pools } from './pools.ts';

export interface ListenerOptions {
  channels: string[];
  onNotice(channel: string, payload: string): void;
  onError(error: Error): void;
}

const TICK_MS = SECOND / 2;
/** Counted in ticks, so that time in which this process was paused does not count against the database. */
const MAX_SILENT_TICKS = 10;
const FROZEN_AFTER_MS = 3 * SECOND;

/**
 * Ends the session of another node that holds a lock, blocks someone, and has been silent for too long.
 * `idle_in_transaction_session_timeout` would miss a node that froze in the middle of a statement or a migration.
 */
const EVICT_FROZEN = `
  select pg_terminate_backend(pid) from pg_stat_activity
  where pid in (select unnest(pg_blocking_pids(pid)) from pg_stat_activity
                where datname = current_database() and wait_event_type = 'Lock')
    and application_name = 'wilco-writer' and pid <> all($1::int[])
    and wait_event_type = 'Client' and state_change < clock_timestamp() - interval '${FROZEN_AFTER_MS} ms'`;

export class Listener {
  readonly #pools: Pools;
  readonly #options: ListenerOptions;
  readonly #closing = new AbortController();
  #client: pg.Client | undefined;
  #watchdog: NodeJS.Timeout | undefined;
  #silentTicks = 0;

  constructor(pools: Pools, options: ListenerOptions) {
    this.#pools = pools;
    this.#options = options;
  }

  /** Rejects if the first connection fails. After that it reconnects automatically. */
  async start(): Promise<void> {
    await this.#connect();
    this.#watchdog = setInterval(() => this.#checkSilence(), TICK_MS);
    void this.#run();
  }

  /** `closeOthers` may hang if the database is gone, so the watchdog keeps running until it is done. */
  async close(closeOthers: () => Promise<unknown>): Promise<void> {
    try {
      await closeOthers();
      this.#closing.abort();
      await this.#client?.end();
    } finally {
      this.#closing.abort();
      clearInterval(this.#watchdog);
    }
  }

  async #connect(): Promise<pg.Client> {
    const { channels, onNotice } = this.#options;
    const client = this.#pools.single('listen');
    this.#client = client;
    // The next query fails too, and that error is reported.
    client.on('error', () => undefined);
    client.on('notification', ({ channel, payload = '' }) => onNotice(channel, payload));
    await client.connect();
    await client.query(channels.map((channel) => `listen ${channel};`).join(''));
    return client;
  }

  async #run(): Promise<void> {
    let isFailing = false;
    while (!this.#closing.signal.aborted) {
      try {
        await (this.#client ?? (await this.#connect())).query(EVICT_FROZEN, [[...this.#pools.writerPids]]);
        isFailing = false;
      } catch (error) {
        if (this.#closing.signal.aborted) return;
        if (!isFailing) this.#options.onError(error as Error);
        isFailing = true;
        void this.#client?.end();
        this.#client = undefined;
      }
      this.#silentTicks = 0;
      await sleep(TICK_MS, undefined, { ref: false });
    }
  }

  #checkSilence(): void {
    if (++this.#silentTicks <= MAX_SILENT_TICKS) return;
    this.#silentTicks = 0;
    this.#options.onError(new Error(`PostgreSQL gave no answer in ${formatSpan(MAX_SILENT_TICKS * TICK_MS)}`));
    this.#pools.dropConnections();
  }
}
