import { eventId, type NostrEvent } from '../protocol/event.ts';
import type { Key } from '../protocol/keys.ts';
import { startThread, type Thread } from '../store/thread.ts';
import type { SchnorrCalls, Signed } from './schnorr-worker.ts';

/** Checks per message to the thread. The writer's signatures queue behind them, so they stay few. */
const MOST_AT_ONCE = 64;

/** Signs as the relay and checks others' signatures, off the main thread. Checks finish in the order asked. */
export class Schnorr {
  readonly #thread: Thread<SchnorrCalls>;
  readonly #waiting: Array<{ signed: Signed; resolve(valid: boolean): void; reject(error: unknown): void }> = [];
  #busy = false;

  constructor(key: Key) {
    this.#thread = startThread('#schnorr-worker', key.exportBytes());
  }

  sign(ids: string[]): Promise<string[]> {
    return this.#thread.calls.sign(ids);
  }

  verify(event: NostrEvent): Promise<boolean> {
    if (eventId(event) !== event.id) return Promise.resolve(false);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ signed: [event.id, event.pubkey, event.sig], resolve, reject });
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
