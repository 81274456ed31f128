import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Counts the requests in progress, so that a relay that is shutting down can let them finish. */
export class ActiveRequests {
  #count = 0;

  /** Returns a function to call, once, when the request has ended. */
  begin(): () => void {
    this.#count++;
    return () => void this.#count--;
  }

  /** Resolves when no request is left, or after `ms`. */
  async finished(ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    while (this.#count > 0 && performance.now() < deadline) await sleep(10);
    // The last request's reply may not have been written yet.
    await nextTurn();
  }
}
