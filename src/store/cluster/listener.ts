// The connection on which a node hears the others. It is never left idle, so it also shows whether PostgreSQL is there.
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import type { Pools } from './pools.ts';

export interface ListenerOptions {
  channels: string[];
  onNotice(channel: string, payload: string): void;
  onError(error: Error): void;
}

const TICK = SECOND / 2;
/** Counted in ticks, so that time in which this process did not run is not held against the database. */
const MOST_SILENT_TICKS = 10;
const FROZEN_AFTER = 3 * SECOND;

/**
 * Ends the session of another node that holds a lock, keeps someone waiting, and has itself been silent for too long.
 * `idle_in_transaction_session_timeout` would miss one that froze in the middle of a statement or of a migration.
 */
const EVICT_FROZEN = `
  select pg_terminate_backend(pid) from pg_stat_activity
  where pid in (select unnest(pg_blocking_pids(pid)) from pg_stat_activity
                where datname = current_database() and wait_event_type = 'Lock')
    and application_name = 'wilco-writer' and pid <> all($1::int[])
    and wait_event_type = 'Client' and state_change < clock_timestamp() - interval '${FROZEN_AFTER} ms'`;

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

  /** Rejects if the first connection fails. After that it comes back by itself. */
  async start(): Promise<void> {
    await this.#connect();
    this.#watchdog = setInterval(() => this.#watch(), TICK);
    void this.#run();
  }

  /** `rest` may hang on a database that is gone, so the watch is kept until it is done. */
  async close(rest: () => Promise<unknown>): Promise<void> {
    try {
      await rest();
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
    // The next query fails too, and is the one that is reported.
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
      await sleep(TICK, undefined, { ref: false });
    }
  }

  #watch(): void {
    if (++this.#silentTicks <= MOST_SILENT_TICKS) return;
    this.#silentTicks = 0;
    this.#options.onError(new Error(`PostgreSQL gave no answer in ${formatSpan(MOST_SILENT_TICKS * TICK)}`));
    this.#pools.cut();
  }
}
