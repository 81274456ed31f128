// One of a drill's people: their machine, and a client that always has the key that is in their home.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Wilco, WilcoError } from '../src/client/index.ts';
import type { Machine } from '../test/support/machine.ts';

export const RETRY_DELAY_MS = 300;

/** During a rotation, the relay refuses the old key before the home has the new one. */
export const mayPassLater = (error: unknown): boolean =>
  error instanceof WilcoError && (error.retryable || error.reason === 'replaced');

export class User {
  readonly machine: Machine;
  /** Each public key that they have used. */
  readonly keys = new Set<string>();
  readonly #url: string;
  #client: Wilco;

  constructor(machine: Machine, url: string) {
    this.machine = machine;
    this.#url = url;
    this.#client = this.connectTo(url);
  }

  get client(): Wilco {
    return this.#client;
  }

  connectTo(url: string): Wilco {
    const client = connect({ url, key: this.machine.home.key('identity').exportNsec() });
    this.keys.add(client.pubkey);
    return client;
  }

  /** Signs in again, if the home has a new key. */
  reloadKey(): void {
    const client = this.connectTo(this.#url);
    if (client.pubkey !== this.#client.pubkey) this.#client = client;
  }

  /** Repeats a request through outages and rotations. Any other refusal is thrown. */
  async retry<Result>(request: (client: Wilco) => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await request(this.#client);
      } catch (error) {
        if (!mayPassLater(error)) throw error;
        await sleep(RETRY_DELAY_MS);
        this.reloadKey();
      }
    }
  }
}
