import { onAbort } from './clock.ts';

/** Lets its callers in one by one, in the order that they came. */
export class OneAtATime {
  #last: Promise<unknown> = Promise.resolve();
  #callers = 0;

  get isTaken(): boolean {
    return this.#callers > 0;
  }

  /** Resolves to undefined, without running `work`, if the signal aborts during the wait. */
  async run<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result | undefined> {
    const earlier = this.#last;
    const cleanups: Array<() => void> = [];
    const aborted = new Promise<void>((resolve) => cleanups.push(onAbort(signal, resolve)));
    const done = Promise.race([earlier, aborted]).then(() => (signal.aborted ? undefined : work()));
    this.#last = Promise.allSettled([earlier, done]).then(() => undefined);
    this.#callers++;
    try {
      return await done;
    } finally {
      this.#callers--;
      for (const cleanup of cleanups) cleanup();
    }
  }
}

/** A `OneAtATime` for each key. */
export class OneAtATimeByKey {
  readonly #queues = new Map<string, OneAtATime>();

  isTaken(key: string): boolean {
    return this.#queues.has(key);
  }

  /** Rejects, without running `work`, if the signal aborts during the wait. */
  async run<Result>(key: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const queue = this.#queues.get(key) ?? new OneAtATime();
    this.#queues.set(key, queue);
    try {
      const done = await queue.run(signal, async () => ({ result: await work() }));
      if (done) return done.result;
      throw signal.reason;
    } finally {
      if (!queue.isTaken) this.#queues.delete(key);
    }
  }
}
