import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** The requests that a relay which shuts down lets finish. */
export class ActiveRequests {
  #count = 0;

  /** Gives what to call, once, when the request has ended. */
  begin(): () => void {
    this.#count++;
    return () => void this.#count--;
  }

  /** Resolves when none is left, or after `ms`. */
  async finished(ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    while (this.#count > 0 && performance.now() < deadline) await sleep(10);
    // The last one's reply may have yet to be written.
    await nextTurn();
  }
}
