import type { Logger } from 'pino';
import type { Placed } from '../../protocol/filter.ts';
import { coalesced } from '../../store/coalesced.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { Commit } from '../../store/writer.ts';

export interface Listener {
  /** Stored events in the log's order, each once. The directory may have changed with them. */
  stored(entries: LogEntry[]): void;
  ephemeral(placed: Placed): void;
}

/** The log as it grows. What this node did not commit itself is read back, so that listeners never meet a gap. */
export class Feed {
  /** The last sequence number that listeners have been given. */
  head = 0;
  readonly #listeners = new Set<Listener>();
  readonly #read: (after: number, upTo: number) => Promise<LogEntry[]>;
  readonly #log: Logger;
  readonly #share: (placed: Placed) => void;
  readonly #readMissing = coalesced(() => this.#readUpTo(this.#target));
  #target = 0;
  #catchingUp = false;

  constructor(
    read: (after: number, upTo: number) => Promise<LogEntry[]>,
    share: (placed: Placed) => void,
    log: Logger,
  ) {
    this.#share = share;
    this.#read = read;
    this.#log = log;
  }

  listen(listener: Listener): void {
    this.#listeners.add(listener);
  }

  committed({ entries, hints, head }: Commit): void {
    this.#target = Math.max(this.#target, head);
    if (!this.#catchingUp && head - entries.length === this.head) this.#advance(entries, head);
    else this.catchUp().catch((error) => this.#log.warn({ err: error }, 'could not read the log for fan-out'));
    for (const hint of hints) this.pass(hint);
  }

  /** Sends an ephemeral event to the listeners of every node. */
  pass(placed: Placed): void {
    this.passHere(placed);
    this.#share(placed);
  }

  passHere(placed: Placed): void {
    this.#tell((listener) => listener.ephemeral(placed));
  }

  /** Reads what is missing. After a failure the next call goes on from where this one got to. */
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
    this.#tell((listener) => listener.stored(live));
  }

  /** The write is on disk by now, so a listener's fault must not reach its writer as a failure. */
  #tell(say: (listener: Listener) => void): void {
    for (const listener of this.#listeners) {
      try {
        say(listener);
      } catch (error) {
        this.#log.error({ err: error }, 'fan-out failed');
      }
    }
  }
}
