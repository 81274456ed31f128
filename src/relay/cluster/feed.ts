// Hands new events to the parts of this node that send them on to clients.
import type { Logger } from 'pino';
import type { ScopedEvent } from '../../protocol/filter.ts';
import { coalesced } from '../../store/coalesced.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Commit } from '../../store/writer.ts';

export interface FeedListener {
  /** Gets each stored event once, in log order. The directory may have changed with these events. */
  onStored(entries: LogEntry[]): void;
  onEphemeral(placed: ScopedEvent): void;
}

/** Follows the log as it grows. Other nodes' commits are read from the database, so listeners never see a gap. */
export class Feed {
  /** The last sequence number that listeners have been given. */
  head = 0;
  readonly #listeners = new Set<FeedListener>();
  readonly #read: (after: number, upTo: number) => Promise<LogEntry[]>;
  readonly #log: Logger;
  readonly #broadcast: (placed: ScopedEvent) => void;
  readonly #readMissing = coalesced(() => this.#readUpTo(this.#target));
  #target = 0;
  #catchingUp = false;

  constructor(
    read: (after: number, upTo: number) => Promise<LogEntry[]>,
    broadcast: (placed: ScopedEvent) => void,
    log: Logger,
  ) {
    this.#broadcast = broadcast;
    this.#read = read;
    this.#log = log;
  }

  listen(listener: FeedListener): void {
    this.#listeners.add(listener);
  }

  handleCommit({ entries, hints, head }: Commit): void {
    this.#target = Math.max(this.#target, head);
    if (!this.#catchingUp && head - entries.length === this.head) this.#advance(entries, head);
    else this.catchUp().catch((error) => this.#log.warn({ err: error }, 'could not read the log for fan-out'));
    for (const hint of hints) this.publish(hint);
  }

  /** Sends an ephemeral event to the listeners of every node. */
  publish(placed: ScopedEvent): void {
    this.publishLocally(placed);
    this.#broadcast(placed);
  }

  /** Sends an ephemeral event to this node's listeners only. */
  publishLocally(placed: ScopedEvent): void {
    this.#notify((listener) => listener.onEphemeral(placed));
  }

  /** Reads the missing part of the log. After a failure, the next call resumes where this one stopped. */
  async catchUp(): Promise<void> {
    if (this.head < this.#target) await this.#readMissing();
  }

  async #readUpTo(target: number): Promise<void> {
    this.#catchingUp = true;
    try {
      while (this.head < target) {
        const upTo = Math.min(target, this.head + 1000);
        this.#advance(await this.#read(this.head, upTo), upTo);
      }
    } finally {
      this.#catchingUp = false;
    }
  }

  #advance(entries: LogEntry[], head: number): void {
    this.head = head;
    const live = entries.filter(({ erased }) => !erased);
    this.#notify((listener) => listener.onStored(live));
  }

  /** The write is already on disk, so a listener's error must not make the write look failed. */
  #notify(call: (listener: FeedListener) => void): void {
    for (const listener of this.#listeners) {
      try {
        call(listener);
      } catch (error) {
        this.#log.error({ err: error }, 'fan-out failed');
      }
    }
  }
}
