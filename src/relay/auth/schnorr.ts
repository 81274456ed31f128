import type { Logger } from 'pino';
import { loadNativeCurve } from '../../node/curves.ts';
import { eventId, type NostrEvent } from '../../protocol/event.ts';
import type { Placed } from '../../protocol/filter.ts';
import type { Key } from '../../protocol/keys.ts';
import { startWorkerThread, type WorkerThread } from '../../store/worker-thread.ts';
import { type Signatures, type Signed, signaturesBy } from './signatures.ts';

/** Checks per message to the thread. The writer's signatures queue behind them, so they stay few. */
const MOST_AT_ONCE = 64;
/** A trip to the thread takes about as long as this many signatures. */
const FEW = 3;
/** A check that comes this many milliseconds after the last is no part of a crowd. */
const LULL = 1;

/** Signs as the relay and checks others' signatures: a few at once, and more on a thread. Checks finish in the order asked. */
export class Schnorr {
  readonly #thread: WorkerThread<Signatures>;
  readonly #here: Signatures;
  readonly #waiting: Array<{ signed: Signed; resolve(valid: boolean): void; reject(error: unknown): void }> = [];
  #busy = false;
  #askedAt = 0;

  constructor(key: Key, log: Logger) {
    this.#thread = startWorkerThread('#schnorr-worker', key.exportBytes());
    this.#here = signaturesBy(key.exportBytes());
    const native = loadNativeCurve();
    if (native instanceof Error)
      log.info({ why: native.message }, 'checking signatures by WebAssembly; `npm rebuild bcrypto` makes that quicker');
  }

  async sign(ids: string[]): Promise<string[]> {
    return (ids.length <= FEW ? this.#here : this.#thread.calls).sign(ids);
  }

  /** For the relay's events that are passed on and never stored, and so never meet the writer. */
  async signEphemeral(unsigned: Placed[]): Promise<Placed[]> {
    const signatures = await this.sign(unsigned.map(({ event }) => event.id));
    return unsigned.map((placed, index) => ({ ...placed, event: { ...placed.event, sig: signatures[index] ?? '' } }));
  }

  verify(event: NostrEvent): Promise<boolean> {
    if (eventId(event) !== event.id) return Promise.resolve(false);
    const signed: Signed = [event.id, event.pubkey, event.sig];
    const isAlone = !this.#busy && performance.now() - this.#askedAt > LULL;
    const [valid] = isAlone ? this.#here.verify([signed]) : [];
    this.#askedAt = performance.now();
    if (valid !== undefined) return Promise.resolve(valid);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ signed, resolve, reject });
      if (!this.#busy) void this.#drain();
    });
  }

  close(): Promise<void> {
    return this.#thread.end();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting.length > 0) {
      const checks = this.#waiting.splice(0, MOST_AT_ONCE);
      try {
        const verdicts = await this.#thread.calls.verify(checks.map(({ signed }) => signed));
        for (const [index, { resolve }] of checks.entries()) resolve(verdicts[index] === true);
      } catch (error) {
        for (const { reject } of checks) reject(error);
      }
    }
    this.#busy = false;
  }
}
