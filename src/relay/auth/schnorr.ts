import type { Logger } from 'pino';
import { loadNativeCurve } from '../../node/curves.ts';
import { eventId, type NostrEvent } from '../../protocol/event.ts';
import type { ScopedEvent } from '../../protocol/filter.ts';
import type { Key } from '../../protocol/keys.ts';
import { startWorkerThread, type WorkerThread } from '../../store/worker-thread.ts';
import { createSigner, type Signed, type Signer } from './signatures.ts';

/** The most checks in one message to the thread. Kept small, because the writer's signatures queue behind them. */
const MAX_BATCH_SIZE = 64;
/** Up to this many signatures are made on the main thread. A round trip to the worker takes about as long. */
const MAX_INLINE_SIGNATURES = 3;
/** A check that comes this long after the previous one is not part of a burst, so it runs on the main thread. */
const BURST_GAP_MS = 1;

/**
 * Signs as the relay and verifies other keys' signatures. Small jobs run on the main thread and large ones on a worker.
 * Checks finish in the order in which they were requested.
 */
export class Schnorr {
  readonly #thread: WorkerThread<Signer>;
  readonly #inline: Signer;
  readonly #queue: Array<{ signed: Signed; resolve(valid: boolean): void; reject(error: unknown): void }> = [];
  #busy = false;
  #lastCheckAt = 0;

  constructor(key: Key, log: Logger) {
    this.#thread = startWorkerThread('#schnorr-worker', key.exportBytes());
    this.#inline = createSigner(key.exportBytes());
    const native = loadNativeCurve();
    if (native instanceof Error)
      log.info(
        { why: native.message },
        'checking signatures by WebAssembly; run `npm rebuild bcrypto` to speed this up',
      );
  }

  async sign(ids: string[]): Promise<string[]> {
    return (ids.length <= MAX_INLINE_SIGNATURES ? this.#inline : this.#thread.calls).sign(ids);
  }

  /** Signs the relay's ephemeral events. They are never stored, so the writer does not sign them. */
  async signEphemeral(unsigned: ScopedEvent[]): Promise<ScopedEvent[]> {
    const signatures = await this.sign(unsigned.map(({ event }) => event.id));
    return unsigned.map((placed, index) => ({ ...placed, event: { ...placed.event, sig: signatures[index] ?? '' } }));
  }

  verify(event: NostrEvent): Promise<boolean> {
    if (eventId(event) !== event.id) return Promise.resolve(false);
    const signed: Signed = [event.id, event.pubkey, event.sig];
    const isAlone = !this.#busy && performance.now() - this.#lastCheckAt > BURST_GAP_MS;
    const [valid] = isAlone ? this.#inline.verify([signed]) : [];
    this.#lastCheckAt = performance.now();
    if (valid !== undefined) return Promise.resolve(valid);
    return new Promise((resolve, reject) => {
      this.#queue.push({ signed, resolve, reject });
      if (!this.#busy) void this.#drain();
    });
  }

  close(): Promise<void> {
    return this.#thread.end();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#queue.length > 0) {
      const checks = this.#queue.splice(0, MAX_BATCH_SIZE);
      try {
        const results = await this.#thread.calls.verify(checks.map(({ signed }) => signed));
        for (const [index, { resolve }] of checks.entries()) resolve(results[index] === true);
      } catch (error) {
        for (const { reject } of checks) reject(error);
      }
    }
    this.#busy = false;
  }
}
