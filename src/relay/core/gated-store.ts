// The relay's only way to its data. Every call names who acts and what they do, or says that the relay itself acts.

import type { DeliveryChange } from '../../ledger/notices.ts';
import type { Act, ReadAct } from '../../policy/act.ts';
import { readGate } from '../../policy/gate.ts';
import { checkKey } from '../../policy/keys.ts';
import { checkTokenIsLive } from '../../policy/tokens.ts';
import type { Directory } from '../../protocol/directory.ts';
import type { Peers } from '../../store/cluster/peers.ts';
import type { Head } from '../../store/schema.ts';
import type { Store } from '../../store/store.ts';
import { Transaction, type TransactionOptions } from './transaction.ts';

/** The SQL queries, for reads that are too large for a transaction's cache. */
export type Queries = Pick<
  Store,
  | 'log'
  | 'messages'
  | 'posts'
  | 'unread'
  | 'files'
  | 'deliveries'
  | 'stuck'
  | 'scheduled'
  | 'steps'
  | 'tasks'
  | 'usage'
  | 'audit'
  | 'damage'
  | 'retention'
  | 'space'
  | 'expiredRecords'
>;

export interface GatedStoreOptions extends TransactionOptions {
  /** Called once the changes are on disk. */
  onDeliveriesChanged(changes: DeliveryChange[]): void;
}

export class GatedStore {
  readonly #store: Store;
  readonly #options: GatedStoreOptions;
  readonly #key: string | undefined;

  constructor(store: Store, options: GatedStoreOptions, key?: string) {
    this.#key = key;
    this.#store = store;
    this.#options = options;
  }

  /** Members and channels as of the last commit. The gate itself reads them, so they cannot be behind the gate. */
  get directory(): Directory {
    return this.#store.directory;
  }

  get head(): Head {
    return this.#store.head;
  }

  get peers(): Peers | undefined {
    return this.#store.peers;
  }

  /** The database's clock, which is the relay's time on every node. */
  now(): number {
    return this.#store.now();
  }

  /** Runs `apply` in the writer if the gate allows the act, and resolves once that is on disk. */
  write<Result>(
    actor: string,
    act: Act | ((tx: Transaction) => Act),
    apply: (tx: Transaction) => Result,
  ): Promise<Result> {
    return this.writeAsRelay((tx) => {
      tx.authorize(actor, typeof act === 'function' ? act(tx) : act);
      return apply(tx);
    });
  }

  /** Runs `select` if the gate allows the act. Any change that it makes is discarded. */
  async read<Result>(reader: string, act: ReadAct, select: (tx: Transaction) => Result): Promise<Result> {
    this.#authorizeRead(reader, act);
    return this.readAsRelay(select);
  }

  query(reader: string, act: ReadAct): Queries {
    this.#authorizeRead(reader, act);
    return this.#store;
  }

  /** For the relay's own writes, such as enforcing a deadline. */
  async writeAsRelay<Result>(apply: (tx: Transaction) => Result): Promise<Result> {
    const { result, changes } = await this.#store.write((data) => {
      this.#checkKey(data.directory, data.now);
      const tx = new Transaction(data, this.#options);
      const result = apply(tx);
      tx.flushLedger();
      return { result, changes: tx.changes };
    });
    this.#options.onDeliveriesChanged(changes);
    return result;
  }

  readAsRelay<Result>(select: (tx: Transaction) => Result): Promise<Result> {
    return this.#store.read((data) => {
      this.#checkKey(data.directory, data.now);
      return select(new Transaction(data, this.#options));
    });
  }

  queryAsRelay(): Queries {
    return this.#store;
  }

  /** The same store, for a reader who may see only part of the directory. */
  narrowedTo(narrow: (directory: Directory) => Directory): GatedStore {
    return new GatedStore(this.#store.withNarrowedDirectory(narrow), this.#options, this.#key);
  }

  /** The same store, for one signing key. A request can be held open, so each use checks that the key still counts. */
  forKey(key: string): GatedStore {
    return new GatedStore(this.#store, this.#options, key);
  }

  /** Throws if the request's key has been replaced or revoked since it was admitted. */
  requireLiveKey(): void {
    this.#checkKey(this.directory, this.now());
  }

  /** Loads other nodes' commits, and resolves to the database's time. */
  sync(): Promise<number> {
    return this.#store.sync();
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  #checkKey(directory: Directory, now: number): void {
    const refusal = this.#key && (checkKey(directory, this.#key) ?? checkTokenIsLive(directory, this.#key, now));
    if (refusal) throw refusal;
  }

  #authorizeRead(reader: string, act: ReadAct): void {
    this.requireLiveKey();
    const refusal = readGate(this.directory, reader, act);
    if (refusal) throw refusal;
  }
}
